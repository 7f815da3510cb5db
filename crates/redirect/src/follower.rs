//! Following the database's change feed, so that a changed link leaves the cache within a second.
//! The branded domains are kept current at the same pace.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use shorthop_storage::{ChangeFeed, Domains, Error};
use tokio::time::{sleep, timeout};

use crate::host::Host;

const POLL_EVERY: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// `feed` was read before the first fill.
pub(crate) async fn follow(host: Arc<Host>, mut feed: ChangeFeed) {
    loop {
        sleep(POLL_EVERY).await;
        let failure = match timeout(LONGEST_WAIT, catch_up(&host, &mut feed)).await {
            Ok(Ok(())) => None,
            Ok(Err(error)) => Some(error.to_string()),
            Err(_) => Some(format!("no answer within {LONGEST_WAIT:?}")),
        };
        match (host.in_touch.swap(failure.is_none(), Relaxed), failure) {
            (true, Some(cause)) => {
                tracing::warn!(cause, "the database is away; only cached links redirect")
            }
            (false, None) => tracing::info!("the database is back"),
            _ => {}
        }
    }
}

async fn catch_up(host: &Host, feed: &mut ChangeFeed) -> Result<(), Error> {
    let timeline = feed.timeline();
    if let Some(changes) = feed.advance(&host.store).await? {
        host.cache.forget(&changes, feed.timeline());
    }
    if feed.timeline() != timeline {
        tracing::info!("the database was restarted, replaced or restored; emptied the cache");
    }
    Domains::of(&host.store).refresh().await.map(drop)
}
