//! Whether the background jobs are getting done, as far as this node can tell.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::Shortener;
use crate::error::Result;

/// Several times what a takeover of the lease needs.
const STALLED_AFTER: Duration = Duration::from_secs(30);

const LEADING: &str = "holding the lease on the jobs";

/// What is not working, and since when.
#[derive(Debug, Default)]
pub(crate) struct Health(Mutex<HashMap<&'static str, Instant>>);

impl Health {
    /// Some node has just taken or renewed the lease, or this one has just started.
    pub(super) fn note_leader(&self) {
        self.0.lock().insert(LEADING, Instant::now());
    }

    /// What failed under the lease is its next holder's to report.
    pub(super) fn forget_failures(&self) {
        self.0.lock().retain(|job, _| *job == LEADING);
    }

    pub(super) async fn watch<T>(
        &self,
        job: &'static str,
        run: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let result = run.await;
        match result {
            Ok(_) => drop(self.0.lock().remove(job)),
            Err(_) => drop(self.0.lock().entry(job).or_insert_with(Instant::now)),
        }
        result
    }

    fn stalled(&self) -> Option<&'static str> {
        let troubles = self.0.lock();
        let oldest = troubles.iter().min_by_key(|(_, since)| **since);
        oldest.filter(|(_, since)| since.elapsed() > STALLED_AFTER).map(|(job, _)| *job)
    }
}

impl Shortener {
    /// What has not succeeded for half a minute, if the jobs were started.
    #[doc(hidden)]
    pub fn stalled_job(&self) -> Option<&'static str> {
        self.0.job_health.stalled()
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;
    use crate::Error;

    #[tokio::test(start_paused = true)]
    async fn jobs_are_stalled_while_nobody_leads_or_one_keeps_failing() {
        let (health, a_while) = (Health::default(), STALLED_AFTER * 2 / 3);
        advance(2 * a_while).await;
        assert_eq!(health.stalled(), None, "they were never started");
        health.note_leader();
        for expected in [None, Some(LEADING)] {
            advance(a_while).await;
            assert_eq!(health.stalled(), expected);
        }
        for expected in [None, Some("sweeping")] {
            health.watch("sweeping", async { Err::<(), _>(Error::overloaded()) }).await.ok();
            advance(a_while).await;
            health.note_leader();
            assert_eq!(health.stalled(), expected);
        }
        health.watch("sweeping", async { Ok(()) }).await.ok();
        assert_eq!(health.stalled(), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_former_leader_forgets_its_failures_but_still_misses_a_leader() {
        let health = Health::default();
        health.watch("sweeping", async { Err::<(), _>(Error::overloaded()) }).await.ok();
        advance(STALLED_AFTER).await;
        health.note_leader();
        health.forget_failures();
        for expected in [None, Some(LEADING)] {
            advance(STALLED_AFTER * 2 / 3).await;
            assert_eq!(health.stalled(), expected);
        }
    }
}
