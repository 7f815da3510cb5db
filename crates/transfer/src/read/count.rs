//! Counts of clicks, as spreadsheets write them.

use super::is_blank;

/// The largest whole number that a spreadsheet or JavaScript holds exactly.
const MAX_COUNT: u64 = (1 << 53) - 1;

/// Reads a count. Since it is whole, `1,500` and `1.500` both mean fifteen hundred.
pub(crate) fn read_count(cell: &str) -> Option<u64> {
    if is_blank(cell) {
        return Some(0);
    }
    let count = cell.parse().ok().or_else(|| grouped(cell)).or_else(|| decimal(cell));
    count.filter(|&count| count <= MAX_COUNT)
}

/// `1,500`, `1 500`, `1'500`, `1,50,000` or `1.500,00`.
fn grouped(cell: &str) -> Option<u64> {
    let zero_cents = [".00", ",00", ".0", ",0"].iter().find_map(|end| cell.strip_suffix(end));
    let groups: Vec<&str> = zero_cents
        .unwrap_or(cell)
        .split(|c: char| c.is_whitespace() || ",.'’".contains(c))
        .collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let well_grouped = matches!(first.len(), 1..=3)
        && !first.starts_with('0')
        && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        && last.len() == 3;
    groups.concat().parse().ok().filter(|_| well_grouped)
}

/// `12.0` or `1,5E+03`.
fn decimal(cell: &str) -> Option<u64> {
    let number: f64 = cell.replace(',', ".").parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_whole_numbers_within_the_limit_are_counts() {
        for (cell, count) in
            [("", 0), ("N/A", 0), ("12,0", 12), ("1.5E+03", 1500), ("1,50,000", 150_000)]
        {
            assert_eq!(read_count(cell), Some(count), "{cell}");
        }
        assert_eq!(read_count("9007199254740991"), Some(MAX_COUNT));
        for cell in
            ["9007199254740992", "-3", "1.5", "0.500", "NaN", "inf", "#REF!", "1.2k", "1,,500"]
        {
            assert_eq!(read_count(cell), None, "{cell}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_thousands_separator_will_do(
            count in 0..10_000_000_000u64,
            mark in "[,. '\u{a0}\u{202f}]",
            cents in "([.,]00?)?",
        ) {
            let mut cell = count.to_string();
            for at in (1..cell.len()).rev().skip(2).step_by(3) {
                cell.insert_str(at, &mark);
            }
            prop_assert_eq!(read_count(&(cell + &cents)), Some(count));
        }
    }
}
