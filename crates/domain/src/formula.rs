//! Keeping text from acting as a formula in a spreadsheet.
//!
//! An apostrophe goes before whatever could start one. That includes the text after a semicolon,
//! where a spreadsheet in much of Europe starts a new cell. Apostrophes that stood there already
//! get one more, so that [`unguard`] restores any text exactly.

use std::borrow::Cow;

/// The text as a cell that no spreadsheet runs.
pub fn guard(cell: &str) -> Cow<'_, str> {
    each_piece(cell, |piece| ["'", piece])
}

/// The text that was given to [`guard`].
pub fn unguard(cell: &str) -> Cow<'_, str> {
    each_piece(cell, |piece| ["", piece.strip_prefix('\'').unwrap_or(piece)])
}

fn each_piece<'a>(cell: &'a str, change: fn(&str) -> [&str; 2]) -> Cow<'a, str> {
    if !cell.split(';').any(is_formula) {
        return cell.into();
    }
    let pieces = cell.split_inclusive(';');
    pieces.flat_map(|piece| if is_formula(piece) { change(piece) } else { ["", piece] }).collect()
}

fn is_formula(piece: &str) -> bool {
    let start = piece.trim_start_matches(|c: char| c == '\'' || c == '"' || c.is_whitespace());
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
