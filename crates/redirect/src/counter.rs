//! Counting clicks in memory, within a bound.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use shorthop_storage::ClickKey;

/// A quarter second of clicks is far less. These are reached only while the database is away.
const KEYS_WITH_DETAIL: usize = 100_000;
const KEYS_IN_ALL: usize = 1_000_000;

const SHARDS: usize = 32;

/// Each thread counts in a shard of its own, so even one link's clicks share no lock.
#[derive(Debug)]
pub(crate) struct Counter {
    shards: [Shard; SHARDS],
    keys: AtomicUsize,
    bounds: (usize, usize),
    /// Clicks that were taken from here and are not yet stored.
    pub(crate) in_flight: AtomicU64,
    pub(crate) without_detail: AtomicU64,
    pub(crate) dropped: AtomicU64,
}

/// Aligned so that two threads do not write to one cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Shard(Mutex<HashMap<ClickKey, u64>>);

impl Counter {
    pub(crate) fn new() -> Self {
        Self {
            shards: Default::default(),
            keys: AtomicUsize::new(0),
            bounds: (KEYS_WITH_DETAIL, KEYS_IN_ALL),
            in_flight: AtomicU64::new(0),
            without_detail: AtomicU64::new(0),
            dropped: AtomicU64::new(0),
        }
    }

    /// When there is no room, a click loses its detail long before it is lost.
    pub(crate) fn count(&self, mut key: ClickKey) {
        let mut counts = self.shards[shard_of_this_thread()].0.lock();
        let (keys, (with_detail, in_all)) = (self.keys.load(Relaxed), self.bounds);
        if keys >= with_detail && !counts.contains_key(&key) {
            key.detail = None;
            if keys >= in_all && !counts.contains_key(&key) {
                self.dropped.fetch_add(1, Relaxed);
                return;
            }
            self.without_detail.fetch_add(1, Relaxed);
        }
        let count = counts.entry(key).or_insert_with(|| {
            self.keys.fetch_add(1, Relaxed);
            0
        });
        *count += 1;
    }

    /// Removes and returns all counts.
    pub(crate) fn take(&self) -> Vec<(ClickKey, u64)> {
        let mut taken = Vec::with_capacity(self.keys.load(Relaxed));
        for shard in &self.shards {
            let mut counts = shard.0.lock();
            let keys = counts.len();
            taken.extend(counts.drain());
            counts.shrink_to(2 * keys);
            self.keys.fetch_sub(keys, Relaxed);
        }
        taken
    }

    /// Clicks that are not yet in the database.
    pub(crate) fn pending(&self) -> u64 {
        let counted = self.shards.iter().map(|shard| shard.0.lock().values().sum::<u64>());
        self.in_flight.load(Relaxed) + counted.sum::<u64>()
    }
}

fn shard_of_this_thread() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static SHARD: usize = THREADS.fetch_add(1, Relaxed) % SHARDS);
    SHARD.with(|shard| *shard)
}

#[cfg(test)]
mod tests {
    use shorthop_domain::{Agent, Day, Referrer};
    use shorthop_storage::{ClickDetail, LinkId};

    use super::*;

    fn click(link: i64, day: i64) -> ClickKey {
        let detail = ClickDetail { day: Day(day), referrer: Referrer::Direct, country: None };
        ClickKey { link: LinkId(link), agent: Agent::Desktop, detail: Some(detail) }
    }

    #[test]
    fn detail_is_dropped_before_totals_are() {
        let counter = Counter { bounds: (2, 3), ..Counter::new() };
        for (link, day) in [(1, 1), (1, 2), (1, 3), (1, 4), (1, 1), (2, 1)] {
            counter.count(click(link, day));
        }
        assert_eq!((counter.pending(), counter.dropped.load(Relaxed)), (5, 1));

        let mut taken = counter.take();
        taken.sort();
        let bare = ClickKey { detail: None, ..click(1, 0) };
        assert_eq!(taken, [(bare, 2), (click(1, 1), 2), (click(1, 2), 1)]);

        counter.count(click(2, 1));
        assert_eq!(counter.take(), [(click(2, 1), 1)]);
    }
}
