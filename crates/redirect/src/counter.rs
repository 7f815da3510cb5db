//! Counting clicks in memory, within a bound.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use shorthop_storage::ClickKey;

/// More than one thread serves in a quarter second.
const RECENT_CLICKS: usize = 40_000;

/// These are reached only while the database is away.
const KEYS_WITH_DETAIL: usize = 100_000;
const KEYS_IN_ALL: usize = 1_000_000;

const SHARDS: usize = 32;

/// A click is pushed on its thread's own list, so it shares no lock and needs no lookup. Only lists
/// that nobody has taken in time are summed up, into the backlog.
#[derive(Debug)]
pub(crate) struct Counter {
    recent: [Shard; SHARDS],
    backlog: Mutex<HashMap<ClickKey, u64>>,
    bounds: Bounds,
    /// Clicks that were taken from here and are not yet stored.
    pub(crate) in_flight: AtomicU64,
    pub(crate) without_detail: AtomicU64,
    pub(crate) dropped: AtomicU64,
}

#[derive(Debug)]
struct Bounds {
    recent: usize,
    with_detail: usize,
    in_all: usize,
}

/// Aligned so that two threads do not write to one cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Shard(Mutex<Vec<(ClickKey, u64)>>);

impl Counter {
    pub(crate) fn new() -> Self {
        Self {
            recent: Default::default(),
            backlog: Mutex::default(),
            bounds: Bounds {
                recent: RECENT_CLICKS,
                with_detail: KEYS_WITH_DETAIL,
                in_all: KEYS_IN_ALL,
            },
            in_flight: AtomicU64::new(0),
            without_detail: AtomicU64::new(0),
            dropped: AtomicU64::new(0),
        }
    }

    pub(crate) fn count(&self, key: ClickKey) {
        let mut recent = self.recent[shard_of_this_thread()].0.lock();
        recent.push((key, 1));
        if recent.len() >= self.bounds.recent {
            let mut backlog = self.backlog.lock();
            recent.drain(..).for_each(|(key, _)| self.add_to(&mut backlog, key));
        }
    }

    /// Moves all counts to `taken`, which is empty. A key may be there more than once.
    pub(crate) fn take(&self, taken: &mut Vec<(ClickKey, u64)>) {
        for shard in &self.recent {
            let mut recent = shard.0.lock();
            if taken.is_empty() && !recent.is_empty() {
                std::mem::swap(taken, &mut recent);
            }
            taken.append(&mut recent);
        }
        taken.extend(std::mem::take(&mut *self.backlog.lock()));
    }

    /// Clicks that are not yet in the database.
    pub(crate) fn pending(&self) -> u64 {
        let recent: usize = self.recent.iter().map(|shard| shard.0.lock().len()).sum();
        self.in_flight.load(Relaxed) + recent as u64 + self.backlog.lock().values().sum::<u64>()
    }

    /// When there is no room, a click loses its detail long before it is lost.
    fn add_to(&self, backlog: &mut HashMap<ClickKey, u64>, mut key: ClickKey) {
        if backlog.len() >= self.bounds.with_detail && !backlog.contains_key(&key) {
            key.detail = None;
            if backlog.len() >= self.bounds.in_all && !backlog.contains_key(&key) {
                self.dropped.fetch_add(1, Relaxed);
                return;
            }
            self.without_detail.fetch_add(1, Relaxed);
        }
        *backlog.entry(key).or_default() += 1;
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
        let counter =
            Counter { bounds: Bounds { recent: 2, with_detail: 2, in_all: 3 }, ..Counter::new() };
        for (link, day) in [(1, 1), (1, 2), (1, 3), (1, 4), (1, 1), (2, 1)] {
            counter.count(click(link, day));
        }
        assert_eq!((counter.pending(), counter.dropped.load(Relaxed)), (5, 1));

        let mut taken = Vec::new();
        counter.take(&mut taken);
        taken.sort();
        let bare = ClickKey { detail: None, ..click(1, 0) };
        assert_eq!(taken, [(bare, 2), (click(1, 1), 2), (click(1, 2), 1)]);

        counter.count(click(2, 1));
        taken.clear();
        counter.take(&mut taken);
        assert_eq!(taken, [(click(2, 1), 1)]);
    }
}
