//! Running work on one node at a time.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::{Leadership, Lease, Store};

const TERM: Duration = Duration::from_secs(6);
const RENEWAL: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// One node's part in a lease.
#[doc(hidden)]
pub struct Contender<'a> {
    store: &'a Store,
    lease: Lease,
    /// Called whenever any node is seen to take or renew it.
    on_leader: &'a (dyn Fn() + Sync),
}

impl<'a> Contender<'a> {
    pub fn new(
        store: &'a Store,
        name: &'static str,
        holder: i64,
        on_leader: &'a (dyn Fn() + Sync),
    ) -> Self {
        Self { store, lease: Lease::new(name, holder, TERM), on_leader }
    }

    /// Waits for the lease, and runs `work` until it is lost.
    pub async fn lead(&mut self, work: impl Future) {
        while !self.take().await {
            sleep(LOOK_EVERY).await;
        }
        let renewals = async {
            sleep(RENEWAL).await;
            while timeout(TERM - RENEWAL, self.take()).await == Ok(true) {
                sleep(RENEWAL).await;
            }
        };
        tokio::select! { _ = work => {}, () = renewals => {} }
    }

    /// Lets another node take over at once. If this fails, the lease lapses.
    pub async fn give_up(store: &Store, name: &'static str, holder: i64) {
        timeout(RENEWAL, store.release_lease(name, holder)).await.ok();
    }

    async fn take(&mut self) -> bool {
        let leadership = self.lease.take(self.store).await.unwrap_or(Leadership::Unchanged);
        if leadership != Leadership::Unchanged {
            (self.on_leader)();
        }
        leadership == Leadership::Ours
    }
}

impl std::fmt::Debug for Contender<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.lease.fmt(f)
    }
}
