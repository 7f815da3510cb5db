//! Moving counts from memory to the database, and deciding when to fold them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use shorthop_storage::{ClickRecord, Error, Store};
use tokio::sync::Notify;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::host::Host;

const APPEND_EVERY: Duration = Duration::from_millis(250);

/// A record with fewer keys is folded at once. Larger ones wait for the next regular fold, which
/// then updates each link's rows once for all of them.
const ORDINARY_KEYS: usize = 500;
const FOLD_EVERY: Duration = Duration::from_secs(7);

/// The list of counts is reused, but not at the size that an outage gave it.
const SPARE_ROOM: usize = 65_536;

/// Appends until `stop`, and then until nothing is left.
pub(crate) async fn append(host: Arc<Host>, fold_now: Arc<Notify>, stop: CancellationToken) {
    let (writer, mut seq, mut was_busy) = (rand::random(), 0, false);
    let mut counts = Vec::new();
    let mut ticks = interval(APPEND_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let stopping = stop.run_until_cancelled(ticks.tick()).await.is_none();
        host.counter.take(&mut counts);
        let mut keys = 0;
        if !counts.is_empty() {
            host.counter.in_flight.store(counts.iter().map(|(_, clicks)| clicks).sum(), Relaxed);
            seq += 1;
            let record = ClickRecord::new(writer, seq, &mut counts);
            keys = counts.drain(..).len();
            counts.shrink_to(SPARE_ROOM);
            store_for_sure(&host.store, record).await;
            host.counter.in_flight.store(0, Relaxed);
        }
        if stopping {
            return;
        }
        let is_busy = keys >= ORDINARY_KEYS;
        if !is_busy && (keys > 0 || was_busy) {
            fold_now.notify_one();
        }
        was_busy = is_busy;
    }
}

/// Folds at start, when told to, and regularly, which also takes in what a dead server left.
pub(crate) async fn fold(store: Store, fold_now: Arc<Notify>) {
    loop {
        let began = tokio::time::Instant::now();
        let pause = match store.fold_clicks().await {
            Ok(()) => FOLD_EVERY.saturating_sub(began.elapsed()),
            Err(error) => {
                report_unless_away(&error, "cannot fold clicks; they stay stored");
                Duration::from_secs(1)
            }
        };
        timeout(pause, fold_now.notified()).await.ok();
    }
}

/// The same record goes again and again: only its number tells the database that it is a retry.
async fn store_for_sure(store: &Store, record: ClickRecord) {
    let mut reported = false;
    while let Err(error) = store.append_clicks(record.clone()).await {
        if !std::mem::replace(&mut reported, true) {
            tracing::warn!(%error, "cannot store clicks; keeping them in memory");
        }
        sleep(APPEND_EVERY).await;
    }
}

/// The follower has already said so if the database is away.
fn report_unless_away(error: &Error, message: &str) {
    if !matches!(error, Error::Unavailable(_)) {
        tracing::warn!(%error, "{message}");
    }
}
