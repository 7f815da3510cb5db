//! Statistics as bars, drawn in SVG and also written out as tables.

use std::collections::HashMap;

use askama::Template;
use shorthop_domain::Day;
use shorthop_service::views::{Count, Stats};

use crate::wording;

const ROWS_SHOWN: usize = 10;
/// More bars than this would be hairlines on a phone, so a longer period has one for each week.
const MOST_BARS: usize = 90;

/// Clicks on each day of a period.
#[derive(Template)]
#[template(path = "account/daily_chart.html")]
pub(super) struct DailyChart {
    first: String,
    last: String,
    days: Vec<(String, u64)>,
    /// `day` or `week`.
    unit: &'static str,
    bars: Vec<Bar<String>>,
    peak: u64,
}

/// Clicks by referrer, device or the like, busiest first.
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
        let days =
            (first.0..=last.0).map(Day).map(|day| (wording::day(day.date()), clicks_on(day)));
        let days = Vec::from_iter(days);
        let (unit, length, lead) =
            if days.len() > MOST_BARS { ("week", 7, "From ") } else { ("day", 1, "") };
        let sums = days.rchunks(length).rev().map(|days| {
            (format!("{lead}{}", days[0].0), days.iter().map(|(_, clicks)| clicks).sum::<u64>())
        });
        let peak = sums.clone().map(|(_, clicks)| clicks).max().unwrap_or(0);
        let bars = sums.map(|(label, clicks)| Bar::new(label, clicks, peak)).collect();
        let [first, last] = [first, last].map(|day| wording::day(day.date()));
        Self { first, last, days, unit, bars, peak }
    }
}

impl<'a> Breakdown<'a> {
    /// Those that one link and many have alike.
    pub(super) fn all(stats: &'a Stats) -> [Self; 5] {
        let lists = [
            ("Referrers", &stats.referrers),
            ("Countries", &stats.countries),
            ("Devices", &stats.devices),
            ("Systems", &stats.systems),
            ("Browsers", &stats.browsers),
        ];
        lists.map(|(title, counts)| Self::of(title, counts, ROWS_SHOWN))
    }

    /// One that names the first `shown` of `counts`.
    pub(super) fn of(title: &'a str, counts: &'a [Count], shown: usize) -> Self {
        Self::new(title, counts.iter().map(|it| (&*it.key, it.clicks)), shown)
    }

    fn new(
        title: &'a str,
        counts: impl Iterator<Item = (&'a str, u64)> + Clone,
        shown: usize,
    ) -> Self {
        let total = counts.clone().map(|(_, clicks)| clicks).sum();
        let named = counts.clone().filter(|(key, _)| !["other", "unknown"].contains(key));
        let (named, unknown) = (named.take(shown), counts.filter(|(key, _)| *key == "unknown"));
        let rest =
            total - named.clone().chain(unknown.clone()).map(|(_, clicks)| clicks).sum::<u64>();
        let rows = named.chain((rest > 0).then_some(("all the rest", rest))).chain(unknown);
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
    use shorthop_domain::Day;

    use super::{Bar, Breakdown, DailyChart};

    #[test]
    fn a_year_is_drawn_in_weeks() {
        let bars = |days: i64| DailyChart::new(Day(1), Day(days), &[]).bars.len();
        assert_eq!([1, 90, 91, 365].map(bars), [1, 90, 13, 53]);
    }

    #[test]
    fn unknown_has_a_row_of_its_own_after_all_the_rest() {
        let counts = [("a.example", 2); 11].into_iter().chain([("other", 3), ("unknown", 90)]);
        let rows = Breakdown::new("Referrers", counts, 10).rows;
        let last = Vec::from_iter(rows[9..].iter().map(|row| (row.label, row.clicks)));
        assert_eq!(last, [("a.example", 2), ("all the rest", 5), ("unknown", 90)]);
    }

    #[test]
    fn a_bar_is_empty_only_without_clicks_and_never_overflows() {
        let length = |(clicks, full)| Bar::new((), clicks, full).length;
        assert_eq!([(0, 0), (1, 1_000_000), (1, 4), (9, 9)].map(length), [0, 1, 25, 100]);
    }
}
