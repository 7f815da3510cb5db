//! A link's statistics as bars, drawn in SVG and also written out as tables.

use std::collections::HashMap;

use askama::Template;
use shorthop_domain::Day;
use shorthop_service::views::Count;

use crate::wording;

const ROWS_SHOWN: usize = 10;

/// Clicks on each day of a period.
#[derive(Template)]
#[template(path = "account/daily_chart.html")]
pub(super) struct DailyChart {
    first: String,
    days: Vec<Bar<String>>,
    peak: u64,
}

/// Clicks by referrer, device or country, busiest first.
#[derive(Template)]
#[template(path = "account/breakdown.html")]
pub(super) struct Breakdown<'a> {
    title: &'a str,
    rows: Vec<Bar<&'a str>>,
}

struct Bar<Label> {
    label: Label,
    clicks: u64,
    /// Its length, in hundredths of the space that it has.
    length: u64,
}

impl DailyChart {
    pub(super) fn new(first: Day, last: Day, counts: &[Count]) -> Self {
        let counts: HashMap<_, _> = counts.iter().map(|it| (it.key.as_str(), it.clicks)).collect();
        let clicks_on = |day: Day| counts.get(&*day.date().to_string()).copied().unwrap_or(0);
        let days = (first.0..=last.0).map(Day);
        let peak = days.clone().map(clicks_on).max().unwrap_or(0);
        let days = days.map(|day| Bar::new(wording::day(day.date()), clicks_on(day), peak));
        Self { first: wording::day(first.date()), days: days.collect(), peak }
    }
}

impl<'a> Breakdown<'a> {
    pub(super) fn new(title: &'a str, counts: &'a [Count]) -> Self {
        let sum = |counts: &[Count]| counts.iter().map(|count| count.clicks).sum();
        let (shown, rest) = counts.split_at(counts.len().min(ROWS_SHOWN));
        let rows = shown.iter().map(|count| (count.key.as_str(), count.clicks));
        let rows = rows.chain((!rest.is_empty()).then(|| ("all the rest", sum(rest))));
        let total = sum(counts);
        Self { title, rows: rows.map(|(label, clicks)| Bar::new(label, clicks, total)).collect() }
    }
}

impl<Label> Bar<Label> {
    /// Rounds up, so that a single click still shows.
    fn new(label: Label, clicks: u64, full: u64) -> Self {
        Self { label, clicks, length: clicks.saturating_mul(100).div_ceil(full.max(1)) }
    }
}

#[cfg(test)]
mod tests {
    use super::Bar;

    #[test]
    fn a_bar_is_empty_only_without_clicks_and_never_overflows() {
        let length = |(clicks, full)| Bar::new((), clicks, full).length;
        assert_eq!([(0, 0), (1, 1_000_000), (1, 4), (9, 9)].map(length), [0, 1, 25, 100]);
    }
}
