//! A queue in which clients take turns, so that nobody waits behind another's backlog.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::{Holder, Share, Shares};

/// The bounds of one [`Turns`].
#[derive(Clone, Copy, Debug)]
pub struct TurnLimits {
    /// How many run at once.
    pub running: usize,
    /// How many of those one client may have.
    pub running_for_each: u32,
    /// How many run or wait. These are [`Shares`].
    pub places: usize,
    /// For how long one waits.
    pub longest_wait: Duration,
}

/// Work that runs a few at a time. A client first queues behind its own work, and only then for a
/// turn, so the common queue holds a few from each.
#[derive(Debug)]
pub struct Turns {
    limits: TurnLimits,
    places: Shares,
    running: Semaphore,
    own_queues: Mutex<HashMap<Holder, OwnQueue>>,
}

/// The right to run, until it is dropped.
#[derive(Debug)]
#[must_use]
pub struct Turn<'a> {
    _running: SemaphorePermit<'a>,
    _own: OwnedSemaphorePermit,
    _waiter: Waiter<'a>,
}

/// The client has its share of the queue, or has waited too long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("too much work is waiting")]
pub struct Busy;

#[derive(Debug)]
struct OwnQueue {
    permits: Arc<Semaphore>,
    waiters: usize,
}

/// Keeps a place, and its holder's own queue.
#[derive(Debug)]
struct Waiter<'a> {
    turns: &'a Turns,
    holder: Holder,
    _place: Share<'a>,
}

impl Turns {
    /// An empty queue.
    pub fn new(limits: TurnLimits) -> Self {
        Self {
            limits,
            places: Shares::new(limits.places),
            running: Semaphore::new(limits.running),
            own_queues: Mutex::default(),
        }
    }

    /// Waits for a turn.
    pub async fn take(&self, holder: Holder) -> Result<Turn<'_>, Busy> {
        self.wait(holder, 1).await
    }

    /// Waits for a turn during which `holder` has no other.
    pub async fn take_alone(&self, holder: Holder) -> Result<Turn<'_>, Busy> {
        self.wait(holder, self.limits.running_for_each).await
    }

    async fn wait(&self, holder: Holder, permits: u32) -> Result<Turn<'_>, Busy> {
        let (_waiter, own_queue) = self.join(holder).ok_or(Busy)?;
        let turn = async {
            let _own = own_queue.acquire_many_owned(permits).await.ok()?;
            Some(Turn { _running: self.running.acquire().await.ok()?, _own, _waiter })
        };
        tokio::time::timeout(self.limits.longest_wait, turn).await.ok().flatten().ok_or(Busy)
    }

    fn join(&self, holder: Holder) -> Option<(Waiter<'_>, Arc<Semaphore>)> {
        let _place = self.places.try_take(holder)?;
        let mut queues = self.own_queues.lock();
        let queue = queues.entry(holder).or_insert_with(|| OwnQueue {
            permits: Arc::new(Semaphore::new(self.limits.running_for_each as usize)),
            waiters: 0,
        });
        queue.waiters += 1;
        Some((Waiter { turns: self, holder, _place }, Arc::clone(&queue.permits)))
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut queues = self.turns.own_queues.lock();
        if let Some(queue) = queues.get_mut(&self.holder) {
            queue.waiters -= 1;
            if queue.waiters == 0 {
                queues.remove(&self.holder);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::task::JoinSet;
    use tokio::time::{Instant, sleep};

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn turns(running: usize, running_for_each: u32) -> Arc<Turns> {
        Arc::new(Turns::new(TurnLimits {
            running,
            running_for_each,
            places: 20,
            longest_wait: 6 * SECOND + SECOND / 2,
        }))
    }

    /// Queues one second of work for each account, and gives the second in which each began.
    async fn beginnings(turns: &Arc<Turns>, accounts: &[i64]) -> Vec<Option<u64>> {
        let (start, mut tasks) = (Instant::now(), JoinSet::new());
        for (index, &account) in accounts.iter().enumerate() {
            let turns = Arc::clone(turns);
            tasks.spawn(async move {
                let Ok(_turn) = turns.take(Holder::account(account)).await else {
                    return (index, None);
                };
                let began = start.elapsed().as_secs();
                sleep(SECOND).await;
                (index, Some(began))
            });
        }
        let mut results = tasks.join_all().await;
        results.sort_unstable();
        results.into_iter().map(|(_, began)| began).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_newcomer_does_not_wait_behind_a_backlog() {
        let accounts = [1, 1, 1, 1, 2];
        assert_eq!(beginnings(&turns(1, 1), &accounts).await, [0, 2, 3, 4, 1].map(Some));
        assert_eq!(beginnings(&turns(2, 1), &accounts).await, [0, 1, 2, 3, 0].map(Some));
    }

    #[tokio::test(start_paused = true)]
    async fn a_backlog_is_bounded_in_length_and_in_time_and_leaves_nothing_behind() {
        let (wide, narrow) = (turns(20, 20), turns(1, 1));
        assert_eq!(beginnings(&wide, &[1; 15]).await.iter().flatten().count(), 10);
        assert_eq!(beginnings(&narrow, &[1; 10]).await.iter().flatten().count(), 7);
        assert!(wide.own_queues.lock().is_empty() && narrow.own_queues.lock().is_empty());
    }

    #[tokio::test(start_paused = true)]
    async fn a_turn_alone_waits_only_for_its_own_holder() {
        let (turns, [one, two]) = (turns(4, 3), [1, 2].map(Holder::account));
        let running = turns.take(one).await.unwrap();
        assert!(turns.take_alone(one).await.is_err());
        assert!(turns.take_alone(two).await.is_ok());
        drop(running);
        let _alone = turns.take_alone(one).await.unwrap();
        assert!(turns.take(one).await.is_err());
    }
}
