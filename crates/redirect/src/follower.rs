//! Following the database's change feed, so that a changed link leaves the cache within a second.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::host::Host;

const POLL_EVERY: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// `position` was read before the first fill.
pub(crate) async fn follow(host: Arc<Host>, mut position: i64) {
    loop {
        sleep(POLL_EVERY).await;
        let failure = match timeout(LONGEST_WAIT, host.store.changes_since(position)).await {
            Ok(Ok((changes, latest))) => {
                if std::mem::replace(&mut position, latest) != latest {
                    host.cache.forget(&changes);
                }
                None
            }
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
