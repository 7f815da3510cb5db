//! When each report is checked, so that slow chains delay nobody else's.
//!
//! Nothing is kept about who made a report, so the queue cannot be shared out by reporter. Instead,
//! a listed destination is decided at once, and every other chain gets a short first try, newest
//! first. One that takes longer moves to a second set of slots, and waits only for others like it.

mod check;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use shorthop_storage::{LinkId, ReportRecord};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio_util::task::AbortOnDropHandle;

use self::check::Checker;
use super::{TICK, watched};
use crate::Shortener;
use crate::error::{Error, Result};

/// Slots are handed out once a tick, so at most 64 first tries begin in a second.
const FIRST_TRY_SLOTS: usize = 32;
const FIRST_TRY: Duration = Duration::from_secs(2);
const SLOW_SLOTS: usize = 64;

/// So many of the newest and of the oldest unchecked reports are in the queue.
const WINDOW: u32 = 256;
const REPORTS_PER_QUERY: usize = 32;

pub(super) async fn keep_checking(shortener: &Shortener, enabled: bool) {
    if enabled {
        let queue = Mutex::new(Queue::new(shortener));
        watched(shortener, "checking reports", TICK, || async {
            queue.lock().await.advance().await
        })
        .await;
    }
}

/// A link and the hash of a destination. One check answers all reports on them.
type Case = (LinkId, u64);

struct Queue {
    shortener: Shortener,
    checker: Arc<Checker>,
    hasher: RandomState,
    /// The reports that have been looked at, by id.
    seen: BTreeMap<i64, Case>,
    /// The cases whose first try ran out while no slow slot was free.
    slow: HashSet<Case>,
    running: HashMap<Case, AbortOnDropHandle<Result<Outcome>>>,
    first_try_slots: Arc<Semaphore>,
    slow_slots: Arc<Semaphore>,
}

enum Outcome {
    Checked,
    TooSlow,
}

impl Queue {
    fn new(shortener: &Shortener) -> Self {
        Self {
            shortener: shortener.clone(),
            checker: Arc::new(Checker::new(shortener)),
            hasher: RandomState::new(),
            seen: BTreeMap::new(),
            slow: HashSet::new(),
            running: HashMap::new(),
            first_try_slots: Arc::new(Semaphore::new(FIRST_TRY_SLOTS)),
            slow_slots: Arc::new(Semaphore::new(SLOW_SLOTS)),
        }
    }

    async fn advance(&mut self) -> Result<()> {
        let ended = self.collect_ended().await;
        let store = self.shortener.store().clone();
        let unchecked = store.unchecked_report_ids(WINDOW).await?;
        self.seen.retain(|id, _| unchecked.contains(id));
        let cases: HashSet<&Case> = self.seen.values().collect();
        self.slow.retain(|case| cases.contains(case));
        if unchecked.is_empty() {
            return ended;
        }
        // A report is checked once, so it waits for the first attempt at each feed.
        let lists = self.shortener.0.blocklist.refresh(&store).await?;
        if lists.feeds.iter().any(|feed| feed.checked_at.is_none()) {
            return ended;
        }
        let new = Vec::from_iter(unchecked.into_iter().filter(|id| !self.seen.contains_key(id)));
        for ids in new.rchunks(REPORTS_PER_QUERY) {
            self.admit(store.reports_by_id(ids).await?).await?;
        }
        self.start_chains();
        ended
    }

    /// Returns the error of a check that failed. Its report is still unchecked, and comes up again.
    async fn collect_ended(&mut self) -> Result<()> {
        let mut result = Ok(());
        for (case, task) in Vec::from_iter(self.running.extract_if(|_, task| task.is_finished())) {
            match task.await.unwrap_or_else(|_| Err(Error::overloaded())) {
                Ok(Outcome::TooSlow) => drop(self.slow.insert(case)),
                ended => {
                    self.seen.retain(|_, seen| *seen != case);
                    result = result.and(ended.map(drop));
                }
            }
        }
        result
    }

    /// Decides those that need no request, and queues the rest.
    async fn admit(&mut self, reports: Vec<(i64, ReportRecord)>) -> Result<()> {
        let policy = self.checker.policy_for(reports.iter().map(|(_, report)| report)).await?;
        for (id, report) in reports {
            let case = (report.link, self.hasher.hash_one(&report.url));
            if !self.running.contains_key(&case)
                && let Some(finding) = self.checker.decide_at_once(&report, &policy).await?
            {
                let checker = Arc::clone(&self.checker);
                self.spawn(case, async move {
                    checker.record(&report, finding).await.map(|()| Outcome::Checked)
                });
            }
            self.seen.insert(id, case);
        }
        Ok(())
    }

    fn start_chains(&mut self) {
        let (slow, fresh): (Vec<_>, Vec<_>) =
            self.seen.clone().into_iter().partition(|(_, case)| self.slow.contains(case));
        for (id, case) in slow.into_iter().chain(fresh.into_iter().rev()) {
            let is_slow = self.slow.contains(&case);
            let slots = if is_slow { &self.slow_slots } else { &self.first_try_slots };
            if !self.running.contains_key(&case)
                && let Ok(slot) = Arc::clone(slots).try_acquire_owned()
            {
                let move_to = (!is_slow).then(|| Arc::clone(&self.slow_slots));
                self.spawn(case, run(Arc::clone(&self.checker), id, slot, move_to));
            }
        }
    }

    fn spawn(&mut self, case: Case, work: impl Future<Output = Result<Outcome>> + Send + 'static) {
        self.running.insert(case, AbortOnDropHandle::new(tokio::spawn(work)));
    }
}

/// Checks one report. After a first try's time, it goes on only if `move_to` has a free slot.
async fn run(
    checker: Arc<Checker>,
    id: i64,
    mut slot: OwnedSemaphorePermit,
    move_to: Option<Arc<Semaphore>>,
) -> Result<Outcome> {
    let Some(report) = checker.report(id).await? else { return Ok(Outcome::Checked) };
    let mut following = Box::pin(checker.follow(&report));
    let finding = match tokio::time::timeout(FIRST_TRY, &mut following).await {
        Ok(finding) => finding?,
        Err(_) => {
            match move_to.map(Semaphore::try_acquire_owned) {
                Some(Ok(slow_slot)) => slot = slow_slot,
                Some(Err(_)) => return Ok(Outcome::TooSlow),
                None => {}
            }
            following.await?
        }
    };
    drop(slot);
    checker.record(&report, finding).await.map(|()| Outcome::Checked)
}
