//! What a request is told, and when.

use std::future::pending;
use std::sync::Arc;

use serde_json::json;
use shorthop_status::{Finding, Health, Probe};
use shorthop_testkit::TestDatabase;
use tokio::sync::Notify;

use crate::rig::{Rig, at, probe};

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_list_degrades_the_whole_but_costs_no_uptime() {
    let db = TestDatabase::sqlite();
    let rig = Rig::new(db.url()).await;
    rig.set(at("10:00:20"));
    let list = Probe::new("safety", "A list", || async { Finding::down("old").listing(7, None) });
    rig.monitor.check(&[probe("api", true), list.advisory()]).await;

    let mut status = json!(rig.monitor.status().await);
    let days = status.as_object_mut().unwrap().remove("days").unwrap();
    let expected = json!({
        "status": "degraded",
        "checked_at": "2027-03-01T10:00:20Z",
        "monitoring_since": "2027-03-01T10:00:20Z",
        "uptime_90d": 100.0,
        "components": [
            { "id": "api", "name": "A part", "status": "operational" },
            { "id": "safety", "name": "A list", "status": "degraded", "domains": 7, "updated_at": null },
        ],
    });
    assert_eq!(status, expected);
    assert_eq!(days[0], json!({ "day": "2026-12-02", "uptime": null }));
    assert_eq!(days[89], json!({ "day": "2027-03-01", "uptime": 100.0 }));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_is_kept_for_thirty_seconds_or_until_the_next_check() {
    let db = TestDatabase::sqlite();
    let rig = Rig::new(db.url()).await;
    rig.check("10:00:00", false).await;
    rig.other_node().check("10:00:01", true).await;
    assert_eq!(rig.status("10:00:29.999").await.uptime_90d, Some(0.0));
    assert_eq!(rig.status("10:00:30").await.uptime_90d, Some(100.0));
    assert_eq!(rig.check("10:00:31", true).await.status, Health::Operational);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_check_vouches_for_three_minutes() {
    let db = TestDatabase::sqlite();
    let rig = Rig::new(db.url()).await;
    rig.check("10:00:00", true).await;
    assert_eq!(rig.status("10:03:00").await.status, Health::Operational);
    assert_eq!(rig.status("10:03:30").await.status, Health::Degraded);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_monitor_that_never_probes_claims_nothing() {
    let db = TestDatabase::sqlite();
    let rig = Rig::new(db.url()).await;
    let status = rig.status("10:00:00").await;
    assert_eq!((status.status, status.uptime_90d), (Health::Degraded, None));
    assert_eq!((status.components.len(), status.days.len()), (0, 90));

    rig.other_node().check("10:01:00", true).await;
    let status = rig.status("10:01:40").await;
    assert_eq!((status.status, status.uptime_90d), (Health::Degraded, Some(100.0)));
    assert_eq!(status.checked_at, at("10:01:00"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_waits_for_the_first_check() {
    let db = TestDatabase::sqlite();
    let rig = Rig::new(db.url()).await;
    let gate = Arc::new(Notify::new());
    let held = Arc::clone(&gate);
    let probes = [Probe::new("api", "A part", move || {
        let held = Arc::clone(&held);
        async move {
            held.notified().await;
            Finding::up()
        }
    })];
    let release = async { gate.notify_one() };
    let ((), status, ()) =
        tokio::join!(biased; rig.monitor.check(&probes), rig.monitor.status(), release);
    assert_eq!(status.status, Health::Operational);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_probe_that_hangs_or_panics_fails_alone() {
    let db = TestDatabase::sqlite();
    let rig = Rig::new(db.url()).await;
    let hangs = Probe::new("hangs", "A part", pending);
    let panics = Probe::new("panics", "A part", || async { panic!("on purpose") });
    rig.monitor.check(&[hangs, panics, probe("api", true)]).await;
    let found: Vec<_> = rig.monitor.status().await.components.iter().map(|it| it.status).collect();
    assert_eq!(found, [Health::Degraded, Health::Degraded, Health::Operational]);
}
