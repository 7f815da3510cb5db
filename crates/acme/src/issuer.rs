//! Which names to order for, and when, on whichever node has the lease.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use shorthop_domain::DomainName;
use shorthop_storage::{Contender, Domains, Store};
use tokio::task::{self, JoinHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::attempt::SharedAccount;
use crate::failure::Blame;
use crate::schedule::{self, Pace};
use crate::{Authority, Served};

const LEASE: &str = "certificates";
const TICK: Duration = Duration::from_millis(500);
const STOP_WITHIN: Duration = Duration::from_secs(4);

/// Names that have been refused before get half of these, since they tend to be slow.
const ORDERS_AT_ONCE: usize = 32;

/// Keeps a certificate current for each of the instance's own names and each branded domain.
#[doc(hidden)]
#[derive(Debug)]
pub struct Issuer {
    pub store: Store,
    pub served: Arc<Served>,
    pub authority: Authority,
    pub own_names: Vec<DomainName>,
    /// Whether the servers listen for plain HTTP, and so can be validated by it too.
    pub has_http: bool,
}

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
    pub fn start(self: Arc<Self>) -> IssuerTask {
        let stop = CancellationToken::new();
        IssuerTask { task: tokio::spawn(self.run(stop.clone())), stop: stop.drop_guard() }
    }

    /// Gives `each` every name that is to have a certificate.
    pub(crate) fn for_each_name(&self, each: impl FnMut(&DomainName)) {
        let known = Domains::of(&self.store).known();
        self.own_names.iter().chain(known.iter().map(|domain| &domain.name)).for_each(each);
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

    /// The names to order for, and whether each was refused last time. A name that is in use goes
    /// before a new one, and one with few failures before one with many.
    fn due(&self, is_paused: bool) -> Vec<(bool, DomainName)> {
        let (mut due, now) = (Vec::new(), self.store.now());
        self.for_each_name(|name| {
            self.served.with_state(name, |state| {
                let waits = is_paused && state.is_some_and(|it| it.error.is_some());
                if !waits && schedule::is_due(state, &self.authority.directory, now) {
                    let is_new = state.is_none_or(|it| it.expires_at.is_none())
                        && !self.own_names.contains(name);
                    let (failures, since) = state.map_or((0, now), |it| (it.failures, it.due_at));
                    due.push((failures > 0, (is_new, failures, since), name.clone()));
                }
            });
        });
        due.sort_unstable();
        due.into_iter().map(|(is_retry, _, name)| (is_retry, name)).collect()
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
