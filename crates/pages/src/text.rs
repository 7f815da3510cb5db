//! Numbers and dates, written the same way on every page.

use jiff::Timestamp;

/// A count with its thousands set apart: `12,345`.
pub fn number(count: u64) -> String {
    match (count / 1000, count % 1000) {
        (0, units) => units.to_string(),
        (thousands, units) => format!("{},{units:03}", number(thousands)),
    }
}

/// The UTC day of a moment: `31 Jan 2027`.
pub fn date(time: Timestamp) -> String {
    time.strftime("%-d %b %Y").to_string()
}
