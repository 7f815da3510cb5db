//! The task that starts the orders that are due, on whichever node has the lease.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use shorthop_domain::DomainName;
use shorthop_storage::Contender;
use tokio::task::{self, JoinHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::Issuer;
use crate::attempt::SharedAccount;
use crate::failure::Blame;
use crate::schedule::Pace;

const LEASE: &str = "certificates";
const TICK: Duration = Duration::from_millis(500);
const STOP_WITHIN: Duration = Duration::from_secs(4);

/// Names that have been refused before get half of these, since they tend to be slow.
const ORDERS_AT_ONCE: usize = 32;

/// A running [`Issuer`]. Dropping this stops it.
#[doc(hidden)]
#[derive(Debug)]
#[must_use]
pub struct IssuerTask {
    stop: DropGuard,
    task: JoinHandle<()>,
}

/// The attempts under way. They outlast the lease, which a slow database may cost us at any step.
struct Attempts {
    tasks: JoinSet<Option<Blame>>,
    names: HashMap<task::Id, DomainName>,
    account: SharedAccount,
    pace: Pace,
}

impl Issuer {
    #[doc(hidden)]
    pub fn start(self: Arc<Self>) -> IssuerTask {
        let stop = CancellationToken::new();
        IssuerTask { task: tokio::spawn(self.run(stop.clone())), stop: stop.drop_guard() }
    }

    async fn run(self: Arc<Self>, stop: CancellationToken) {
        let (holder, (tasks, names, account)) = (rand::random(), Default::default());
        let mut attempts = Attempts { tasks, names, account, pace: Pace::new(Instant::now()) };
        let mut contender = Contender::new(&self.store, LEASE, holder, &|| ());
        let contend = async {
            loop {
                contender.lead(self.keep_ordering(&mut attempts)).await;
                sleep(TICK).await;
            }
        };
        stop.run_until_cancelled(contend).await;
        attempts.reap();
        attempts.tasks.shutdown().await;
        for name in attempts.names.values() {
            self.release(name).await.ok();
        }
        Contender::give_up(&self.store, LEASE, holder).await;
    }

    async fn keep_ordering(self: &Arc<Self>, attempts: &mut Attempts) {
        loop {
            attempts.reap();
            let Attempts { tasks, names, account, pace } = attempts;
            for (is_retry, name) in self.due(pace.is_paused(Instant::now())) {
                if names.values().any(|other| *other == name) {
                    continue;
                }
                let room = if is_retry { ORDERS_AT_ONCE / 2 } else { ORDERS_AT_ONCE };
                if tasks.len() >= room || (is_retry && !pace.take_retry(Instant::now())) {
                    break;
                }
                let attempt = Arc::clone(self).attempt(name.clone(), Arc::clone(account));
                names.insert(tasks.spawn(attempt).id(), name);
            }
            sleep(TICK).await;
        }
    }
}

impl Attempts {
    /// Takes note of those that have ended.
    fn reap(&mut self) {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            let (id, blame) = ended.unwrap_or_else(|panic| (panic.id(), Some(Blame::Name)));
            self.names.remove(&id);
            self.pace.note(blame, Instant::now());
            if blame == Some(Blame::Authority) {
                self.account = SharedAccount::default();
            }
        }
    }
}

impl IssuerTask {
    /// Stops ordering and gives up the lease, so that another node goes on at once.
    pub async fn stop(self) {
        drop(self.stop);
        timeout(STOP_WITHIN, self.task).await.ok();
    }
}
