//! A clock that jumps costs no history, and the minutes after it count.

use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{Rig, at, last_two_days};

on_each_database!(
    a_jump_of_years_either_way_deletes_nothing,
    minutes_count_again_after_an_hour_ahead,
    a_first_check_in_the_future_is_not_the_start,
);

async fn a_jump_of_years_either_way_deletes_nothing(db: TestDatabase) {
    let rig = Rig::new(db.url()).await;
    rig.check("2027-02-28T23:58:00", true).await;
    rig.check("2027-02-28T23:59:00", true).await;
    rig.check("2029-03-01T00:00:00", true).await;
    rig.check("1970-01-01T00:00:00", true).await;
    let status = rig.check("00:00:00", true).await;
    assert_eq!(last_two_days(&status), [Some(100.0); 2]);
    assert_eq!(status.monitoring_since, at("2027-02-28T23:58:00"));
    assert_eq!(rig.other_node().status("00:01:30").await.checked_at, at("00:00:00"));
}

async fn minutes_count_again_after_an_hour_ahead(db: TestDatabase) {
    let rig = Rig::new(db.url()).await;
    rig.check("10:00:00", true).await;
    rig.check("11:01:00", true).await;
    for time in ["10:02:00", "10:03:00"] {
        assert_eq!(rig.check(time, true).await.uptime_90d, Some(100.0));
    }
}

async fn a_first_check_in_the_future_is_not_the_start(db: TestDatabase) {
    let rig = Rig::new(db.url()).await;
    rig.check("2029-03-01T00:00:00", true).await;
    let status = rig.check("10:00:00", true).await;
    assert_eq!((status.monitoring_since, status.uptime_90d), (at("10:00:00"), Some(100.0)));
}
