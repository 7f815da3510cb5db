//! Reading the times and dates that callers send.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use shorthop_domain::{Day, trim_pasted};

use crate::error::{Error, Result};

/// An ISO 8601 time, in UTC unless it names an offset. A date is its first moment; blank is never.
pub(crate) fn parse_expiry(text: &str) -> Result<Option<Timestamp>> {
    let text = trim_pasted(text);
    if text.is_empty() {
        return Ok(None);
    }
    let in_utc = |_| text.parse::<DateTime>().and_then(|time| Offset::UTC.to_timestamp(time));
    match text.parse().or_else(in_utc) {
        Ok(time) if time >= Timestamp::UNIX_EPOCH => Ok(Some(time)),
        _ => Err(Error::invalid(
            "expires_at",
            "The expiry must be a time such as 2030-01-31T18:00:00Z.",
        )),
    }
}

pub(crate) fn parse_day(field: &'static str, text: &str) -> Result<Option<Day>> {
    match trim_pasted(text) {
        "" => Ok(None),
        text => match text.parse::<Date>() {
            Ok(date) => Ok(Some(Day::from_date(date))),
            Err(_) => Err(Error::invalid(field, "A day must be written like 2030-01-31.")),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::parse_expiry;

    #[test]
    fn one_moment_in_its_usual_spellings() {
        let spellings =
            ["2030-01-31T00:00:00Z", "2030-01-30T19:00-05:00", " 2030-01-31 00:00 ", "2030-01-31"];
        for text in spellings {
            assert_eq!(parse_expiry(text).unwrap().unwrap().to_string(), spellings[0], "{text}");
        }
        for text in ["soon", "31/01/2030", "2030-02-30", "1969-12-31"] {
            assert_eq!(parse_expiry(text).unwrap_err().refusal().field(), Some("expires_at"));
        }
    }
}
