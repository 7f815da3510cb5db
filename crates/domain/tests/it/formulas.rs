//! Text on its way into a spreadsheet.

use proptest::prelude::*;
use shorthop_domain::formula::{guard, unguard};

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_piece_starts_a_formula_and_nothing_is_lost(cell in "[a=+@'\" ;-]{0,8}") {
        let guarded = guard(&cell);
        for piece in guarded.split(';') {
            prop_assert!(!piece.trim_start().starts_with(['=', '+', '-', '@']), "{guarded}");
        }
        prop_assert_eq!(unguard(&guarded), cell.as_str());
    }
}
