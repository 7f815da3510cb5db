//! Checking every minute, and answering at any time.

use std::sync::Arc;
use std::time::Duration;

use shorthop_storage::Store;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::check::Check;
use crate::ledger::{Backlog, DATABASE_DEADLINE, Ledger};
use crate::uptime::minute_of;
use crate::{Probe, Status};

/// How long a new monitor expects its first check to begin.
const STARTS_WITHIN: Duration = Duration::from_secs(1);

/// Sleep is measured on another clock than minutes are, so the two are compared this often.
const LONGEST_NAP: Duration = Duration::from_secs(5);

/// One node's monitor. Any number may share a database. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Monitor(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    store: Store,
    created: Instant,
    first_check: watch::Sender<Progress>,
    backlog: Mutex<Backlog>,
    /// Held while the history is read, so that a crowd of requests makes one query.
    ledger: Mutex<Ledger>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Awaited,
    Begun,
    Finished,
}

impl Monitor {
    /// A monitor that keeps its history in `store`, and reads the time there.
    pub fn new(store: Store) -> Self {
        Self(Arc::new(Shared {
            store,
            created: Instant::now(),
            first_check: watch::Sender::new(Progress::Awaited),
            backlog: Mutex::default(),
            ledger: Mutex::default(),
        }))
    }

    /// The status, at most 30 seconds old and never older than the latest check.
    ///
    /// It waits for a first check that is under way, and 2 seconds for the database, without which
    /// it answers as degraded from the history it last read. A monitor that has made no check is
    /// degraded and has no components; its `checked_at` is the last on record, or else the present.
    pub async fn status(&self) -> Status {
        self.await_first_check().await;
        self.0.ledger.lock().await.status(&self.0.store).await
    }

    /// Checks at once, and then at the start of every minute. It never returns.
    pub async fn run(self, probes: Vec<Probe>) {
        let mut checked = None;
        loop {
            let now = self.0.store.now();
            if checked.replace(minute_of(now)) == Some(minute_of(now)) {
                let gone_ms = now.as_millisecond().rem_euclid(60_000).unsigned_abs();
                sleep(Duration::from_millis(60_000 - gone_ms).min(LONGEST_NAP)).await;
            } else {
                self.check_at(now, &probes).await;
            }
        }
    }

    /// Runs all probes once, side by side, and records the result.
    pub async fn check(&self, probes: &[Probe]) {
        self.check_at(self.0.store.now(), probes).await;
    }

    async fn check_at(&self, now: jiff::Timestamp, probes: &[Probe]) {
        let Shared { store, backlog, ledger, first_check, .. } = &*self.0;
        first_check.send_modify(|progress| *progress = Progress::Begun.max(*progress));
        let check = Check::run(now, probes).await;
        backlog.lock().await.record(&check, store).await;
        ledger.lock().await.enter(check, store).await;
        first_check.send_replace(Progress::Finished);
    }

    async fn await_first_check(&self) {
        let mut progress = self.0.first_check.subscribe();
        let begins = progress.wait_for(|it| *it >= Progress::Begun);
        let has_begun = timeout_at(self.0.created + STARTS_WITHIN, begins).await.is_ok();
        if has_begun {
            let longest_check = Probe::DEADLINE + 2 * DATABASE_DEADLINE;
            let _ = timeout(longest_check, progress.wait_for(|it| *it == Progress::Finished)).await;
        }
    }
}
