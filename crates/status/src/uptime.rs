//! Turning counts of minutes into percentages.

use jiff::Timestamp;
use shorthop_domain::Day;
use shorthop_storage::UptimeHistory;

use crate::DayUptime;

const DAYS_SHOWN: i64 = 90;
const MINUTES_PER_DAY: i64 = 1440;

/// The minute in which `time` falls, counted from 1970.
pub(crate) fn minute_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(60)
}

/// The uptime of the 90 days that end at `now`: of all together, and of each.
pub(crate) fn uptimes(
    history: &UptimeHistory,
    checked_at: Option<Timestamp>,
    now: Timestamp,
) -> (Option<f64>, Vec<DayUptime>) {
    // The minute in progress is neither up nor down until some node has checked it.
    let checked = checked_at.map(minute_of).max(history.last_up_minute) >= Some(minute_of(now));
    let end = minute_of(now) + i64::from(checked);
    let start = history.since.map_or(end, minute_of);

    let (today, mut all_up, mut all_monitored) = (Day::of(now).0, 0, 0);
    let days = (today + 1 - DAYS_SHOWN..=today).map(|day| {
        let midnight = day * MINUTES_PER_DAY;
        let monitored = end.min(midnight + MINUTES_PER_DAY) - start.max(midnight);
        let monitored = u64::try_from(monitored).unwrap_or(0);
        let recorded = history.up_minutes.iter().find(|(it, _)| it.0 == day);
        // A node whose clock is ahead records minutes that have not begun here.
        let up = recorded.map_or(0, |(_, up)| monitored.min(*up));
        all_up += up;
        all_monitored += monitored;
        DayUptime { day: Day(day).date(), uptime: percentage(up, monitored) }
    });
    let days = days.collect();
    (percentage(all_up, all_monitored), days)
}

/// Rounded down, so that 100 means that not one minute was lost.
fn percentage(part: u64, whole: u64) -> Option<f64> {
    (part * 100_000).checked_div(whole).map(|thousandths| thousandths as f64 / 1000.0)
}

#[cfg(test)]
mod tests {
    use super::percentage;

    #[test]
    fn one_lost_minute_in_ninety_days_shows() {
        assert_eq!(percentage(129_600, 129_600), Some(100.0));
        assert_eq!(percentage(129_599, 129_600), Some(99.999));
        assert_eq!(percentage(0, 1), Some(0.0));
        assert_eq!(percentage(0, 0), None);
    }
}
