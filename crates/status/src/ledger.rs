//! What one node knows of the history, whether or not the database answers.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use shorthop_storage::{Store, UptimeHistory};

use crate::check::Check;
use crate::uptime::uptimes;
use crate::{Health, Status};

/// The longest wait for the database, to read or to write.
pub(crate) const DATABASE_DEADLINE: Duration = Duration::from_secs(2);

const CACHED_FOR: SignedDuration = SignedDuration::from_secs(30);

/// After this a check vouches for nothing: the monitor has stopped.
const CHECK_STALE_AFTER: SignedDuration = SignedDuration::from_mins(3);

const MAX_UNRECORDED_MINUTES: usize = 60;

/// The latest check, the history as it was last read, and the status made from them.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    latest: Option<Check>,
    history: UptimeHistory,
    cached: Option<(Timestamp, Status)>,
}

/// Minutes that were up but that the database has not yet taken, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Backlog(VecDeque<Timestamp>);

impl Ledger {
    pub(crate) async fn status(&mut self, store: &Store) -> Status {
        let fresh = SignedDuration::ZERO..CACHED_FOR;
        match &self.cached {
            Some((at, status)) if fresh.contains(&store.now().duration_since(*at)) => {
                status.clone()
            }
            _ => self.renew(store).await,
        }
    }

    /// Reads the history even if nobody is asking, so that there is one to show in an outage.
    pub(crate) async fn enter(&mut self, check: Check, store: &Store) {
        check.log_changes_since(self.latest.as_ref());
        self.latest = Some(check);
        self.cached = None;
        self.renew(store).await;
    }

    async fn renew(&mut self, store: &Store) -> Status {
        // Taken first: a minute that ends during the read may have a check that the read missed.
        let now = store.now();
        let history = in_time("read", store.uptime()).await;
        let reachable = history.map(|history| self.history = history).is_some();

        let latest = self.latest.as_ref();
        let passed = latest.is_some_and(|check| {
            check.all_passed() && now.duration_since(check.at) <= CHECK_STALE_AFTER
        });
        let own_check = latest.map(|check| check.at);
        let stored_check = || Timestamp::from_second(self.history.last_up_minute? * 60).ok();
        let checked_at = own_check.or_else(stored_check).or(self.history.since).unwrap_or(now);
        let (uptime_90d, days) = uptimes(&self.history, own_check, now);
        let status = Status {
            status: Health::of(reachable && passed),
            checked_at,
            monitoring_since: self.history.since.unwrap_or(checked_at),
            uptime_90d,
            components: latest.map(|check| check.components.clone()).unwrap_or_default(),
            days,
        };
        self.cached = Some((now, status.clone()));
        status
    }
}

impl Backlog {
    /// Stores `check` after the minutes before it, since the database counts only in order.
    ///
    /// A write that timed out may have happened. Repeating it is harmless: a minute counts once.
    pub(crate) async fn record(&mut self, check: &Check, store: &Store) {
        let write = async {
            while let Some(at) = self.0.front() {
                store.record_check(*at, true).await?;
                self.0.pop_front();
            }
            store.record_check(check.at, check.up).await
        };
        let stored = in_time("write", write).await.is_some();
        if !stored && check.up && self.0.len() < MAX_UNRECORDED_MINUTES {
            self.0.push_back(check.at);
        }
    }
}

async fn in_time<T>(
    action: &str,
    query: impl Future<Output = Result<T, shorthop_storage::Error>>,
) -> Option<T> {
    let cause = match tokio::time::timeout(DATABASE_DEADLINE, query).await {
        Ok(Ok(value)) => return Some(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("no answer within {DATABASE_DEADLINE:?}"),
    };
    tracing::warn!(cause, "cannot {action} the uptime history");
    None
}
