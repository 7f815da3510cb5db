//! Moving counts from memory to the database, and deciding when to fold them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use itertools::Itertools;
use shorthop_storage::{ClickRecord, Error, Store, Timeline};
use tokio::sync::Notify;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::counter::Clicks;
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
            host.counter.in_flight.store(counts.iter().map(Clicks::number).sum(), Relaxed);
            seq += 1;
            keys = store_for_sure(&host, writer, seq, &mut counts).await;
            counts.clear();
            counts.shrink_to(SPARE_ROOM);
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
/// Returns how many keys it has.
async fn store_for_sure(host: &Host, writer: i64, seq: i64, counts: &mut Vec<Clicks>) -> usize {
    loop {
        if let Ok(timeline) = counts.iter().map(|clicks| clicks.stamp.timeline).all_equal_value() {
            let mut sums = Vec::from_iter(counts.iter().map(|it| (&it.click, it.number())));
            let record = ClickRecord::of_clicks(writer, seq, &mut sums);
            if retry(|| record.clone().append(&host.store, Some(timeline))).await {
                return sums.len();
            }
        }
        drop_lost_links(host, counts).await;
        if counts.is_empty() {
            return 0;
        }
    }
}

/// Keeps the clicks whose ids still stand for the links that were followed.
async fn drop_lost_links(host: &Host, counts: &mut Vec<Clicks>) {
    let ids: Vec<_> = counts.iter().map(|it| it.click.key.link).unique().collect();
    let (timeline, links) = retry(|| Timeline::identify(&host.store, ids.clone())).await;
    counts.iter_mut().for_each(|clicks| clicks.stamp.timeline = timeline);
    let is_lost = |it: &mut Clicks| links.get(&it.click.key.link) != Some(&it.stamp.identity);
    let clicks: u64 = counts.extract_if(.., is_lost).map(|lost| lost.number()).sum();
    if clicks > 0 {
        host.counter.dropped.fetch_add(clicks, Relaxed);
        tracing::warn!(clicks, "dropped clicks on links that the database has lost");
    }
}

async fn retry<T, F: Future<Output = Result<T, Error>>>(attempt: impl Fn() -> F) -> T {
    let mut reported = false;
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(error) if !std::mem::replace(&mut reported, true) => {
                tracing::warn!(%error, "cannot store clicks; keeping them in memory");
            }
            Err(_) => {}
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
