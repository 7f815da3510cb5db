//! Numbers and dates, written the same way on every page.

use jiff::Timestamp;
use shorthop_domain::{LinkOptions, Route};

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

/// Each URL among a link's options, after words for who is sent there.
#[doc(hidden)]
pub fn further_urls(options: &LinkOptions) -> Vec<(String, &str)> {
    let routes = options.routes.iter().map(|route| (audience(route), route.url.as_str()));
    let fallback = options.fallback_url.as_deref().map(|url| ("Once it has expired".into(), url));
    routes.chain(fallback).collect()
}

/// `25% of visitors with ios or android, in CH`.
fn audience(route: &Route) -> String {
    let lists = ["with", "on", "in", "reading"].into_iter().zip(route.lists());
    let given = lists.filter(|(_, (_, values))| !values.is_empty());
    let conditions = given.map(|(word, (_, values))| format!(" {word} {}", values.join(" or ")));
    let who = route.percent.map_or("Visitors".to_owned(), |it| format!("{it}% of visitors"));
    who + &Vec::from_iter(conditions).join(",")
}
