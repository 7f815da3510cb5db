//! Values as the templates write them.

use jiff::Timestamp;
pub(crate) use shorthop_pages::text::{date, further_urls, number};
pub(crate) use shorthop_service::wait_in_words as wait;
use url::Url;

const MOST_LINES: usize = 8;

/// `1 link`, `2,500 links`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `31 Jan 2027, 18:00 UTC`.
pub(crate) fn moment(time: Timestamp) -> String {
    format!("{}, {} UTC", date(time), time.strftime("%H:%M"))
}

/// A calendar day, as [`date`] writes it.
pub(crate) fn day(day: jiff::civil::Date) -> String {
    date(shorthop_domain::Day::from_date(day).start())
}

/// The host of a URL, in punycode.
pub(crate) fn host(url: &str) -> String {
    Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default()
}

/// A stranger's text without blank lines, and as one paragraph if it still has many.
pub(crate) fn compact(text: &str) -> String {
    let lines = text.split(['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}']);
    let lines = Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty()));
    lines.join(if lines.len() > MOST_LINES { " " } else { "\n" })
}

/// Rounded down, so that a day with any outage never reads as 100%.
pub(crate) fn percent(share: f64) -> String {
    // The small term keeps 99.99, which a float holds as a little less, from becoming 99.98.
    format!("{}%", (share * 100.0 + 1e-6).floor() / 100.0)
}

/// All of a short URL that comes before its code, which is percent-encoded there.
pub(crate) fn before_code<'a>(short_url: &'a str, code: &str) -> &'a str {
    let slash = short_url.rmatch_indices('/').nth(code.matches('/').count());
    slash.map_or(short_url, |(at, _)| &short_url[..=at])
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_perfect_record_is_a_hundred_percent() {
        let written = [100.0, 99.999, 99.99, 8.2, 0.0].map(super::percent);
        assert_eq!(written, ["100%", "99.99%", "99.99%", "8.2%", "0%"]);
    }
}
