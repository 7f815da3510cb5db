//! Which minutes count, and as what.

use jiff::SignedDuration;
use shorthop_status::Health;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{Rig, at, last_two_days, probe};

on_each_database!(
    a_minute_counts_once_it_is_checked_or_over,
    time_between_two_runs_is_down,
    nodes_share_their_minutes,
    midnight_begins_a_day_without_a_figure,
    a_hundred_days_move_the_window,
);

async fn a_minute_counts_once_it_is_checked_or_over(db: TestDatabase) {
    let rig = Rig::new(db.url()).await;
    assert_eq!(rig.check("10:00:20", true).await.uptime_90d, Some(100.0));
    assert_eq!(rig.status("10:01:59.999").await.uptime_90d, Some(100.0));
    assert_eq!(rig.status("10:02:30").await.uptime_90d, Some(50.0));
    assert_eq!(rig.check("10:02:31", false).await.uptime_90d, Some(33.333));
    assert_eq!(rig.check("10:03:00", true).await.uptime_90d, Some(50.0));
}

async fn time_between_two_runs_is_down(db: TestDatabase) {
    let first = Rig::new(db.url()).await;
    first.check("10:00:20", true).await;
    let status = first.other_node().check("10:09:40", true).await;
    assert_eq!((status.status, status.uptime_90d), (Health::Operational, Some(20.0)));
    assert_eq!((status.monitoring_since, status.checked_at), (at("10:00:20"), at("10:09:40")));
}

async fn nodes_share_their_minutes(db: TestDatabase) {
    let one = Rig::new(db.url()).await;
    let two = one.other_node();
    one.check("10:00:00", true).await;
    two.check("10:00:01", true).await;
    one.check("10:01:00", false).await;
    assert_eq!(two.check("10:01:01", false).await.uptime_90d, Some(50.0));

    one.check("10:02:00", true).await;
    let status = two.check("10:02:01", false).await;
    assert_eq!((status.status, status.uptime_90d), (Health::Degraded, Some(66.666)));
}

async fn midnight_begins_a_day_without_a_figure(db: TestDatabase) {
    let rig = Rig::new(db.url()).await;
    rig.check("23:58:00", false).await;
    assert_eq!(last_two_days(&rig.check("23:59:00", true).await), [None, Some(50.0)]);

    let status = rig.status("2027-03-02T00:00:00").await;
    assert_eq!(status.days[89].day.to_string(), "2027-03-02");
    assert_eq!((last_two_days(&status), status.uptime_90d), ([Some(50.0), None], Some(50.0)));

    let status = rig.check("2027-03-02T00:00:00.005", true).await;
    assert_eq!(last_two_days(&status), [Some(50.0), Some(100.0)]);
    assert_eq!(status.uptime_90d, Some(66.666));
}

/// Each day is up for its last `n % 7` minutes, where `n` counts days, and has one failed check.
async fn a_hundred_days_move_the_window(db: TestDatabase) {
    let mut rig = Rig::new(db.url()).await;
    let start = at("00:00:00");
    rig.check("00:00:00", false).await;
    for n in 0..100_i64 {
        if n % 10 == 5 {
            rig = rig.other_node();
        }
        for before_midnight in (1..=n % 7 + 1).rev() {
            rig.set(start + SignedDuration::from_mins((n + 1) * 1440 - before_midnight));
            rig.monitor.check(&[probe("api", before_midnight <= n % 7)]).await;
        }

        let status = rig.monitor.status().await;
        assert_eq!((status.days.len(), status.monitoring_since), (90, start));
        for (shown, n) in status.days.iter().zip(n - 89..) {
            let noon = start + SignedDuration::from_hours(n * 24 + 12);
            assert_eq!(shown.day.to_string(), noon.strftime("%F").to_string());
            let by_minutes_up = [0.0, 0.069, 0.138, 0.208, 0.277, 0.347, 0.416];
            assert_eq!(shown.uptime, usize::try_from(n).ok().map(|n| by_minutes_up[n % 7]));
        }
        let window = (n - 89).max(0)..=n;
        let up: i64 = window.clone().map(|n| n % 7).sum();
        let exact = up as f64 / (window.count() as f64 * 14.4);
        let rounded_off = exact - status.uptime_90d.unwrap();
        assert!((-1e-9..0.001).contains(&rounded_off), "day {n}: {exact} and {status:?}");
    }
    let kept = rig.store.uptime().await.unwrap().up_minutes;
    assert_eq!(kept[0].0.start(), start + SignedDuration::from_hours(10 * 24));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_whose_clock_is_ahead_cannot_make_it_over_100() {
    let db = TestDatabase::sqlite();
    let rig = Rig::new(db.url()).await;
    rig.check("10:00:00", true).await;
    rig.store.record_check(at("10:01:00"), true).await.unwrap();
    assert_eq!(rig.status("10:00:58").await.uptime_90d, Some(100.0));
}
