//! Dates and times, as programs and spreadsheets write them. One without a zone is in UTC.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;

use super::is_blank;

const NAMES: &str = "january february march april may june july august september october november \
    december monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: [&str; 10] = ["", "at", "of", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Spreadsheets count days from 1899-12-30. This is their number for 1970-01-01.
const SERIAL_OF_EPOCH: f64 = 25_569.0;

/// How to read a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// As the first of February.
    DayFirst,
    /// As the second of January.
    MonthFirst,
}

#[derive(Debug, PartialEq)]
pub(crate) enum TimeError {
    Ambiguous,
    Unreadable,
}

/// Reads a moment, or `None` where the cell says that there is none.
pub(crate) fn read_time(
    cell: &str,
    order: Option<DateOrder>,
) -> Result<Option<Timestamp>, TimeError> {
    if is_blank(cell) || cell.starts_with("0000-00-00") {
        return Ok(None);
    }
    let time = match cell.replace(',', ".").parse::<f64>() {
        Ok(0.0) => return Ok(None),
        Ok(number) => from_number(number),
        Err(_) => match cell.parse() {
            Ok(time) => Some(time),
            Err(_) => from_words(&cell.to_ascii_lowercase(), order).transpose()?,
        },
    };
    time.map(Some).ok_or(TimeError::Unreadable)
}

/// The ranges are far enough apart to tell a spreadsheet's day, `20240131`, and Unix time.
fn from_number(number: f64) -> Option<Timestamp> {
    let millis = match number {
        SERIAL_OF_EPOCH..1e5 => ((number - SERIAL_OF_EPOCH) * 86_400.0).round() * 1e3,
        1.97e7..2.2e7 => {
            let date: Date = number.to_string().parse().ok()?;
            return Offset::UTC.to_timestamp(date.into()).ok();
        }
        1e8..3e11 => number * 1e3,
        3e11..1e13 => number,
        _ => return None,
    };
    Some(Timestamp::from_millisecond(millis as i64).unwrap_or(Timestamp::MAX))
}

fn from_words(text: &str, order: Option<DateOrder>) -> Option<Result<Timestamp, TimeError>> {
    let (date, (time, offset)) = match text.split_once(':') {
        Some((start, _)) => {
            let date = start.trim_end_matches(|c: char| c.is_ascii_digit());
            (date.strip_suffix('t').unwrap_or(date), clock(&text[date.len()..])?)
        }
        None => (text, (Time::midnight(), Offset::UTC)),
    };
    // The last day of the year 9999, which stands for "never", is just beyond a timestamp.
    let moment = |date: Date| offset.to_timestamp(date.to_datetime(time)).unwrap_or(Timestamp::MAX);
    match readings(date, order) {
        [Some(one), Some(other)] if one != other => Some(Err(TimeError::Ambiguous)),
        [one, other] => one.or(other).map(moment).map(Ok),
    }
}

/// The dates that `text` could be.
fn readings(text: &str, order: Option<DateOrder>) -> [Option<Date>; 2] {
    let words = text.split(|c: char| c.is_whitespace() || ",./-".contains(c));
    let words = words.map(|word| match word.starts_with(char::is_numeric) {
        true => {
            ["st", "nd", "rd", "th"].iter().find_map(|it| word.strip_suffix(it)).unwrap_or(word)
        }
        false => word
            .get(..3)
            .filter(|_| NAMES.split(' ').any(|it| it.starts_with(word)))
            .unwrap_or(word),
    });
    let words = Vec::from_iter(words.filter(|word| !FILLERS.contains(word))).join("-");
    let read = |patterns: &[&str]| {
        let mut dates = patterns.iter().filter_map(|pattern| Date::strptime(pattern, &words).ok());
        match dates.find(|date| date.year() >= 1000)? {
            // Two digits stand for 1970 to 2069.
            date if date.year() == 1969 && !words.contains("1969") => {
                Date::new(2069, date.month(), date.day()).ok()
            }
            date => Some(date),
        }
    };
    if let Some(date) =
        read(&["%Y-%m-%d", "%Y-%b-%d", "%Y-%d-%b", "%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y"])
    {
        return [Some(date), None];
    }
    // Any part of 24-01-31 but the middle could be the year.
    let patterns = if text.contains('-') && order.is_none() { ..1 } else { ..2 };
    // No country writes the month first with dots.
    let order = order.or(text.contains('.').then_some(DateOrder::DayFirst));
    [
        read(&["%d-%m-%Y", "%d-%m-%y"][patterns]).filter(|_| order != Some(DateOrder::MonthFirst)),
        read(&["%m-%d-%Y", "%m-%d-%y"][patterns]).filter(|_| order != Some(DateOrder::DayFirst)),
    ]
}

/// `9:05`, `09:05:30.250 +0100`, `9:05 pm utc`.
fn clock(text: &str) -> Option<(Time, Offset)> {
    const PATTERNS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p"];
    let text = text.replace(char::is_whitespace, "").replace('\u{2212}', "-");
    let (time, zone) = text.split_at(text.find(['+', '-', 'u', 'g', 'z']).unwrap_or(text.len()));
    PATTERNS.iter().find_map(|pattern| Time::strptime(pattern, time).ok()).zip(offset(zone))
}

/// Names such as `cst` and `ist` mean different zones in different countries, so none is read.
fn offset(zone: &str) -> Option<Offset> {
    let zone = ["utc", "gmt", "z"].iter().find_map(|utc| zone.strip_prefix(utc)).unwrap_or(zone);
    if zone.is_empty() {
        return Some(Offset::UTC);
    }
    let (sign, amount) = zone.split_at_checked(1)?;
    let padding = if amount.split(':').next()?.len() == 1 { "0" } else { "" };
    let zone = [sign, padding, amount].concat();
    ["%z", "%:::z"].iter().find_map(|pattern| strtime::parse(pattern, &zone).ok()?.offset())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_moment() {
        let cells = "2022-08-27T16:30:00Z|2022-08-27 16:30|2022/8/27 16:30:00 UTC|\
            2022-08-27T22:00:00+0530|2022-08-27 12:30:00.000 -04:00|27/08/2022 16:30|\
            8/27/22 4:30 PM|27.08.2022, 16:30|27-Aug-22 16:30|August 27th, 2022 at 4:30\u{202f}pm|\
            Sat, 27 Aug 2022 18:30:00 GMT+2|44800.6875|44800,6875|1661617800|1661617800000";
        for cell in cells.split('|') {
            assert_eq!(read_time(cell, None), Ok("2022-08-27T16:30Z".parse().ok()), "{cell}");
        }
    }

    #[test]
    fn a_typeset_minus_is_a_minus() {
        let read = |zone| read_time(&format!("2022-08-27 10:00 {zone}"), None).unwrap();
        assert_eq!([read("UTC\u{2212}5"), read("\u{2212}05:00")], [read("-05:00"); 2]);
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(read_time("03/04/2022", None), Err(TimeError::Ambiguous));
        assert_eq!(read_time("12/31/69", None), read_time("2069 31 Dec", None));
        assert_eq!(read_time("04/04/2022", None), read_time("20220404", None));
        assert_eq!(
            read_time("27/08/2022", Some(DateOrder::MonthFirst)),
            Err(TimeError::Unreadable)
        );
        for cell in [
            "2022",
            "22-08-27",
            "2022-02-30",
            "2022-08-27 10:00 CST",
            "2022-08-27 10:00 UTC±5",
            "8/27/22 13:00 am",
            "NaN",
            "30 marraskuuta 2040",
        ] {
            assert_eq!(read_time(cell, None), Err(TimeError::Unreadable), "{cell}");
        }
        for cell in ["", "0", "NULL", "0000-00-00 00:00:00"] {
            assert_eq!(read_time(cell, None), Ok(None), "{cell}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_moment_is_read_back(second in 400_000_000..3_000_000_000i64) {
            let time = Timestamp::from_second(second)?;
            for (pattern, order) in [
                ("%F %T", None),
                ("%s", None),
                ("%d %B %Y %T", None),
                ("%d.%m.%Y %T", None),
                ("%d/%m/%Y %T", Some(DateOrder::DayFirst)),
                ("%-m/%-d/%y %-I:%M:%S %p", Some(DateOrder::MonthFirst)),
            ] {
                let cell = time.strftime(pattern).to_string();
                prop_assert_eq!(read_time(&cell, order), Ok(Some(time)), "{}", cell);
            }
        }

        #[test]
        fn a_jumble_is_read_alike_with_or_without_an_order(cell in "[0-9:./ é+TZapm-]{0,24}") {
            if let Ok(time) = read_time(&cell, None) {
                let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
                prop_assert!(orders.iter().any(|order| read_time(&cell, Some(*order)) == Ok(time)));
            }
        }
    }
}
