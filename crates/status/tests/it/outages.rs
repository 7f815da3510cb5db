//! While the database is away.

use shorthop_status::Health;
use shorthop_testkit::{Proxy, TestDatabase, eventually_async};

use crate::rig::{Rig, at};

async fn outage(begin: fn(&Proxy)) {
    let db = TestDatabase::postgres();
    let proxy = Proxy::to(db.port().unwrap());
    let rig = Rig::new(&proxy.reroute(db.url())).await;
    rig.check("10:00:00", true).await;

    begin(&proxy);
    let status = rig.status("10:00:30").await;
    assert_eq!((status.status, status.uptime_90d), (Health::Degraded, Some(100.0)));
    assert_eq!(status.monitoring_since, at("10:00:00"));
    assert_eq!(rig.check("10:01:00", false).await.uptime_90d, Some(50.0));
    assert_eq!(rig.check("10:02:00", true).await.status, Health::Degraded);

    // The minute that was up but could not be written is not lost.
    proxy.restore();
    eventually_async("the monitor recovers", async || {
        let status = rig.check("10:03:00", true).await;
        (status.status, status.uptime_90d) == (Health::Operational, Some(75.0))
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_is_cut_off() {
    outage(Proxy::cut).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_hangs() {
    outage(Proxy::hang).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_is_away_before_the_history_was_ever_read() {
    let db = TestDatabase::postgres();
    let proxy = Proxy::to(db.port().unwrap());
    let rig = Rig::new(&proxy.reroute(db.url())).await;
    proxy.cut();
    let status = rig.check("10:00:00", true).await;
    assert_eq!((status.status, status.uptime_90d), (Health::Degraded, None));
    assert_eq!((status.components.len(), status.days.len()), (1, 90));
}
