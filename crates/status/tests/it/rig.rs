//! A store whose clock the test sets, and probes with fixed answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use shorthop_status::{Finding, Monitor, Probe, Status};
use shorthop_storage::{Store, StoreOptions};

pub(crate) struct Rig {
    pub(crate) store: Store,
    pub(crate) monitor: Monitor,
    milliseconds: Arc<AtomicI64>,
}

impl Rig {
    pub(crate) async fn new(database_url: &str) -> Self {
        let milliseconds = Arc::new(AtomicI64::new(0));
        let clock = Arc::clone(&milliseconds);
        let now = move || Timestamp::from_millisecond(clock.load(Ordering::SeqCst)).unwrap();
        let store = StoreOptions::default().clock(now).open(database_url).await.unwrap();
        Self { monitor: Monitor::new(store.clone()), store, milliseconds }
    }

    /// Another node, or this one after a restart: the same database and clock, and no memory.
    pub(crate) fn other_node(&self) -> Self {
        let (store, milliseconds) = (self.store.clone(), Arc::clone(&self.milliseconds));
        Self { monitor: Monitor::new(store.clone()), store, milliseconds }
    }

    pub(crate) fn set(&self, time: Timestamp) {
        self.milliseconds.store(time.as_millisecond(), Ordering::SeqCst);
    }

    pub(crate) async fn check(&self, time: &str, up: bool) -> Status {
        self.set(at(time));
        self.monitor.check(&[probe("api", up)]).await;
        self.monitor.status().await
    }

    pub(crate) async fn status(&self, time: &str) -> Status {
        self.set(at(time));
        self.monitor.status().await
    }
}

pub(crate) fn probe(id: &'static str, up: bool) -> Probe {
    Probe::new(id, "A part", move || async move {
        if up { Finding::up() } else { Finding::down("it was told to fail") }
    })
}

/// A time in UTC. One without a date is on 1 March 2027.
pub(crate) fn at(time: &str) -> Timestamp {
    let date = if time.contains('T') { "" } else { "2027-03-01T" };
    format!("{date}{time}Z").parse().unwrap()
}

/// Yesterday's uptime and today's.
pub(crate) fn last_two_days(status: &Status) -> [Option<f64>; 2] {
    [status.days[88].uptime, status.days[89].uptime]
}
