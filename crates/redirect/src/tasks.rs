//! Starting and stopping the background tasks.

use std::sync::Arc;
use std::time::Duration;

use shorthop_storage::ChangeFeed;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use crate::host::Host;
use crate::{follower, recorder};

/// How long a stop waits for the database.
const STOP_WITHIN: Duration = Duration::from_secs(8);

/// The tasks behind [`Redirects`](crate::Redirects). Keep this for as long as that serves.
#[derive(Debug)]
#[must_use = "dropping this stops the cache from following changes, and clicks from being stored"]
pub struct Tasks {
    host: Arc<Host>,
    stop: DropGuard,
    appender: JoinHandle<()>,
    others: [AbortOnDropHandle<()>; 2],
}

/// The database stayed away until the deadline for stopping.
#[derive(Debug, thiserror::Error)]
#[error("{0} clicks were lost: the database did not take them before the deadline for stopping")]
pub struct LostClicks(u64);

impl Tasks {
    pub(crate) fn start(host: Arc<Host>, feed: ChangeFeed) -> Self {
        let (stop, fold_now) = (CancellationToken::new(), Arc::new(Notify::new()));
        let appender =
            tokio::spawn(recorder::append(Arc::clone(&host), Arc::clone(&fold_now), stop.clone()));
        let others = [
            tokio::spawn(recorder::fold(host.store.clone(), fold_now)),
            tokio::spawn(follower::follow(Arc::clone(&host), feed)),
        ];
        Self { host, stop: stop.drop_guard(), appender, others: others.map(AbortOnDropHandle::new) }
    }

    /// Stores and folds the last clicks. Call it once no request is in progress.
    pub async fn stop(mut self) -> Result<(), LostClicks> {
        drop((self.stop, self.others));
        let deadline = Instant::now() + STOP_WITHIN;
        if timeout_at(deadline, &mut self.appender).await.is_err() {
            self.appender.abort();
            return Err(LostClicks(self.host.counter.pending()));
        }
        if !matches!(timeout_at(deadline, self.host.store.fold_clicks()).await, Ok(Ok(()))) {
            tracing::warn!("stored clicks may be left for another server to fold");
        }
        Ok(())
    }
}
