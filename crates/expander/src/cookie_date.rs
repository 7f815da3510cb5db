//! The date in a cookie's `Expires`, which servers write in many ways.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Picks a time, a month, a day and a year out of `text`, and ignores the rest.
pub(crate) fn parse(text: &str) -> Option<Timestamp> {
    let words = || text.split(|c: char| !c.is_ascii_alphanumeric() && c != ':');
    let [hour, minute, second] = words().find_map(|word| {
        let numbers: Option<Vec<i8>> = word.split(':').map(|part| part.parse().ok()).collect();
        numbers?.try_into().ok()
    })?;
    let month = words().find_map(|word| {
        let start = word.get(..3)?;
        (1..).zip(MONTHS).find(|(_, name)| name.eq_ignore_ascii_case(start))
    })?;
    let numbers = || words().filter_map(|word| word.parse::<i16>().ok()).enumerate();
    let (day_at, day) = numbers().find(|(_, number)| *number < 100)?;
    let year = match numbers().find(|(at, _)| *at != day_at)?.1 {
        year @ ..70 => year + 2000,
        year @ ..100 => year + 1900,
        year => year,
    };
    let time = DateTime::new(year, month.0, day.try_into().ok()?, hour, minute, second, 0);
    Offset::UTC.to_timestamp(time.ok()?).ok()
}
