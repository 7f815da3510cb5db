//! Counting clicks in memory, within a bound.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use shorthop_shares::Holder;
use shorthop_storage::Click;

use crate::cache::Stamp;
use crate::detail_budget::{ClientGroup, DetailBudget, Grouping, Kept};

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
    summed: Mutex<Summed>,
    grouping: Grouping,
    bounds: Bounds,
    /// Clicks that were taken from here and are not yet stored.
    pub(crate) in_flight: AtomicU64,
    pub(crate) without_detail: AtomicU64,
    pub(crate) without_referrer: AtomicU64,
    pub(crate) dropped: AtomicU64,
}

/// Clicks that are alike.
#[derive(Debug)]
pub(crate) struct Clicks {
    pub(crate) click: Click,
    pub(crate) stamp: Stamp,
    number: u32,
    group: ClientGroup,
}

/// What only whoever empties a list needs.
#[derive(Debug)]
struct Summed {
    backlog: HashMap<(Click, Stamp), u32>,
    budget: DetailBudget,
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
struct Shard(Mutex<Vec<Clicks>>);

impl Clicks {
    pub(crate) fn number(&self) -> u64 {
        self.number.into()
    }
}

impl Counter {
    pub(crate) fn new(detail_rows_per_day: u32) -> Self {
        Self {
            recent: Default::default(),
            summed: Mutex::new(Summed {
                backlog: HashMap::new(),
                budget: DetailBudget::new(detail_rows_per_day),
            }),
            grouping: Grouping::new(),
            bounds: Bounds {
                recent: RECENT_CLICKS,
                with_detail: KEYS_WITH_DETAIL,
                in_all: KEYS_IN_ALL,
            },
            in_flight: AtomicU64::new(0),
            without_detail: AtomicU64::new(0),
            without_referrer: AtomicU64::new(0),
            dropped: AtomicU64::new(0),
        }
    }

    pub(crate) fn count(&self, click: Click, stamp: Stamp, client: Holder) {
        let click = Clicks { click, stamp, number: 1, group: self.grouping.of(client) };
        let mut recent = self.recent[shard_of_this_thread()].0.lock();
        recent.push(click);
        if recent.len() >= self.bounds.recent {
            let summed = &mut *self.summed.lock();
            self.ration(&mut summed.budget, &mut recent);
            recent.drain(..).for_each(|click| self.add_to(&mut summed.backlog, click));
        }
    }

    /// Moves all counts to `taken`, which is empty. A key may be there more than once.
    pub(crate) fn take(&self, taken: &mut Vec<Clicks>) {
        for shard in &self.recent {
            let mut recent = shard.0.lock();
            if taken.is_empty() && !recent.is_empty() {
                std::mem::swap(taken, &mut recent);
            }
            taken.append(&mut recent);
        }
        let mut summed = self.summed.lock();
        self.ration(&mut summed.budget, taken);
        let (backlog, group) = (std::mem::take(&mut summed.backlog), ClientGroup::default());
        drop(summed);
        let sums = backlog.into_iter().map(|((click, stamp), number)| Clicks {
            click,
            stamp,
            number,
            group,
        });
        taken.extend(sums);
    }

    /// Clicks that are not yet in the database.
    pub(crate) fn pending(&self) -> u64 {
        let recent: usize = self.recent.iter().map(|shard| shard.0.lock().len()).sum();
        let backlog: u64 = self.summed.lock().backlog.values().copied().map(u64::from).sum();
        self.in_flight.load(Relaxed) + recent as u64 + backlog
    }

    fn ration(&self, budget: &mut DetailBudget, clicks: &mut [Clicks]) {
        budget.renew_if_due();
        for Clicks { click, group, .. } in clicks {
            match budget.fit(click, *group) {
                Kept::All => continue,
                Kept::AllButReferrer => self.without_referrer.fetch_add(1, Relaxed),
                Kept::Nothing => self.without_detail.fetch_add(1, Relaxed),
            };
        }
    }

    /// When there is no room, a click loses its detail long before it is lost.
    fn add_to(&self, backlog: &mut HashMap<(Click, Stamp), u32>, one: Clicks) {
        let mut key = (one.click, one.stamp);
        if backlog.len() >= self.bounds.with_detail && !backlog.contains_key(&key) {
            let had_detail = key.0.drop_detail();
            if backlog.len() >= self.bounds.in_all && !backlog.contains_key(&key) {
                self.dropped.fetch_add(1, Relaxed);
                return;
            }
            self.without_detail.fetch_add(had_detail.into(), Relaxed);
        }
        let number = backlog.entry(key).or_default();
        *number = number.saturating_add(1);
    }
}

fn shard_of_this_thread() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static SHARD: usize = THREADS.fetch_add(1, Relaxed) % SHARDS);
    SHARD.with(|shard| *shard)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use shorthop_domain::{Agent, Day, Referrer};
    use shorthop_storage::{ClickDetail, ClickKey, Identity, LinkId, Timeline};

    use super::*;

    fn click(link: i64, day: i64) -> ClickKey {
        let detail = ClickDetail { day: Day(day), referrer: Referrer::Direct, country: None };
        ClickKey { link: LinkId(link), agent: Agent::Desktop, detail: Some(detail) }
    }

    #[test]
    fn detail_is_dropped_before_totals_are() {
        let bounds = Bounds { recent: 2, with_detail: 2, in_all: 3 };
        let counter = Counter { bounds, ..Counter::new(1000) };
        let stamp = Stamp { timeline: Timeline::default(), identity: Identity::default() };
        let count = |link, day| counter.count(click(link, day).into(), stamp, Holder::OPERATOR);
        let take = || {
            let mut taken = Vec::new();
            counter.take(&mut taken);
            taken.into_iter().map(|it| (it.click.key, it.number)).sorted().collect::<Vec<_>>()
        };
        for (link, day) in [(1, 1), (1, 2), (1, 3), (1, 4), (1, 1), (2, 1)] {
            count(link, day);
        }
        assert_eq!((counter.pending(), counter.dropped.load(Relaxed)), (5, 1));
        let bare = ClickKey { detail: None, ..click(1, 0) };
        assert_eq!(take(), [(bare, 2), (click(1, 1), 2), (click(1, 2), 1)]);

        count(2, 1);
        assert_eq!(take(), [(click(2, 1), 1)]);
    }
}
