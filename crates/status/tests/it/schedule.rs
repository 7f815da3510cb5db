//! When checks run.

use std::time::Duration;

use shorthop_status::{Finding, Monitor, Probe};
use shorthop_storage::StoreOptions;
use shorthop_testkit::{Proxy, TestDatabase};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::rig::at;

/// A paused clock outruns any real query, so the database is cut off and only the timing is left.
#[tokio::test]
async fn slow_checks_without_postgres_neither_drift_nor_skip_a_minute() {
    let db = TestDatabase::postgres();
    let proxy = Proxy::to(db.port().unwrap());
    let (start, origin) = (at("23:00:58"), Instant::now());
    let options = StoreOptions::default().clock(move || start + origin.elapsed());
    let store = options.open(&proxy.reroute(db.url())).await.unwrap();
    proxy.cut();
    tokio::time::pause();

    let (sender, mut times) = mpsc::unbounded_channel();
    let clock = store.clone();
    let slow = Probe::new("api", "A part", move || {
        sender.send(clock.now()).unwrap();
        async {
            sleep(Duration::from_secs(4)).await;
            Finding::up()
        }
    });
    let began = store.now();
    tokio::spawn(Monitor::new(store).run(vec![slow]));

    assert_eq!(times.recv().await, Some(began));
    for n in 1..=120 {
        let second = times.recv().await.unwrap().as_second();
        assert_eq!(second / 60, began.as_second() / 60 + n);
        // The second check has to wait for the first, which may run over into its minute.
        assert!(n == 1 || second % 60 == 0, "check {n} began {} s late", second % 60);
    }
}
