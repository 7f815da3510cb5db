//! Ordering and renewing, on whichever node has the lease.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use instant_acme::{Account, ChallengeType, Error, Identifier, NewOrder};
use jiff::SignedDuration;
use shorthop_domain::DomainName;
use shorthop_storage::{CertificateRecord, Certificates, Contender, Domains, Store};
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::failure::{Blame, Failure};
use crate::order::{self, Issued};
use crate::schedule::{self, Pace};
use crate::{Authority, Served};

const LEASE: &str = "certificates";
const TICK: Duration = Duration::from_millis(500);

/// Names that have failed before get half of these, since they tend to be slow.
const ORDERS_AT_ONCE: usize = 32;

const ORDER_DEADLINE: Duration = Duration::from_secs(100);

/// An order that was cut off, as by a crash, is made again after this.
const CLAIM: SignedDuration = SignedDuration::from_mins(2);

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

/// A running [`Issuer`].
#[doc(hidden)]
#[derive(Debug)]
#[must_use]
pub struct IssuerTask {
    store: Store,
    holder: i64,
    task: AbortOnDropHandle<()>,
}

/// Opened by the first order that needs it.
type SharedAccount = Arc<OnceCell<Account>>;

impl Issuer {
    pub fn start(self: Arc<Self>) -> IssuerTask {
        let (store, holder) = (self.store.clone(), rand::random());
        let task = tokio::spawn(async move {
            let mut contender = Contender::new(&self.store, LEASE, holder, &|| ());
            let mut pace = Pace::new(Instant::now());
            loop {
                contender.lead(self.keep_ordering(&mut pace)).await;
                sleep(TICK).await;
            }
        });
        IssuerTask { store, holder, task: AbortOnDropHandle::new(task) }
    }

    /// Gives `each` every name that is to have a certificate, the instance's own first.
    pub(crate) fn for_each_name(&self, each: impl FnMut(&DomainName)) {
        let known = Domains::of(&self.store).known();
        self.own_names.iter().chain(known.iter().map(|domain| &domain.name)).for_each(each);
    }

    async fn keep_ordering(self: &Arc<Self>, pace: &mut Pace) {
        let (mut account, mut orders) = (SharedAccount::default(), JoinSet::new());
        let mut under_way = HashMap::<tokio::task::Id, DomainName>::new();
        loop {
            while let Some(ended) = orders.try_join_next_with_id() {
                let (id, blame) = ended.unwrap_or_else(|panic| (panic.id(), Some(Blame::Name)));
                under_way.remove(&id);
                pace.note(blame, Instant::now());
                if blame == Some(Blame::Authority) {
                    account = SharedAccount::default();
                }
            }
            let due = if pace.is_paused(Instant::now()) { Vec::new() } else { self.due() };
            for (is_retry, name) in due {
                if under_way.values().any(|other| *other == name) {
                    continue;
                }
                let room = if is_retry { ORDERS_AT_ONCE / 2 } else { ORDERS_AT_ONCE };
                if orders.len() >= room || (is_retry && !pace.take_retry(Instant::now())) {
                    break;
                }
                let order = Arc::clone(self).renew(name.clone(), Arc::clone(&account));
                under_way.insert(orders.spawn(order).id(), name);
            }
            sleep(TICK).await;
        }
    }

    /// The names to order for, and whether each is failing. A certificate that is in use goes before
    /// one that never was.
    fn due(&self) -> Vec<(bool, DomainName)> {
        let (mut due, now) = (Vec::new(), self.store.now());
        self.for_each_name(|name| {
            self.served.with_state(name, |state| {
                if schedule::is_due(state, &self.authority.directory, now) {
                    let is_retry = state.is_some_and(|it| it.failures > 0);
                    let is_new = state.is_none_or(|it| it.expires_at.is_none());
                    let rank =
                        (is_new && !self.own_names.contains(name), state.map(|it| it.due_at));
                    due.push((is_retry, rank, name.clone()));
                }
            });
        });
        due.sort_unstable();
        due.into_iter().map(|(is_retry, _, name)| (is_retry, name)).collect()
    }

    /// Orders a certificate and stores what came of it. Says what is to blame if it failed.
    async fn renew(self: Arc<Self>, name: DomainName, account: SharedAccount) -> Option<Blame> {
        // Our copy may be behind, and another node may have held the lease until just now.
        let (authority, now) = (self.authority.directory.clone(), self.store.now());
        let claim = move |CertificateRecord { state, .. }: &mut CertificateRecord| {
            let is_due = schedule::is_due(Some(state), &authority, now);
            (state.authority, state.due_at) = (authority, schedule::after(now, CLAIM));
            is_due
        };
        if !Certificates::of(&self.store).revise(&name, claim).await.unwrap_or(false) {
            return None;
        }
        let outcome = timeout(ORDER_DEADLINE, self.order(&name, &account)).await;
        let outcome = outcome.unwrap_or_else(|_| Err(Failure::of_order(&Error::Timeout(None))));
        match &outcome {
            Ok(it) => tracing::info!(host = %name, until = %it.leaf.not_after, "got a certificate"),
            Err(it) => tracing::warn!(host = %name, cause = it.message, "cannot get a certificate"),
        }
        let outcome = Arc::new(outcome);
        // A certificate that is lost here would count against the authority's limits.
        while let Err(error) = self.store_outcome(&name, Arc::clone(&outcome)).await {
            tracing::warn!(host = %name, %error, "cannot store the result of an order");
            sleep(4 * TICK).await;
        }
        outcome.as_ref().as_ref().err().map(|failure| failure.blame)
    }

    async fn order(&self, name: &DomainName, account: &SharedAccount) -> Result<Issued, Failure> {
        let account = account.get_or_try_init(|| self.authority.account(&self.store)).await;
        let account = account.map_err(|error| Failure::of_account(&error))?;
        let order = account.new_order(&NewOrder::new(&[Identifier::Dns(name.to_string())])).await;
        let order = match order.map_err(|error| Failure::of_new_order(&error)) {
            Err(failure) if failure.word == "accountDoesNotExist" => {
                self.authority.forget_account(&self.store).await.ok();
                return Err(failure);
            }
            order => order?,
        };
        let challenges = self.challenges(name);
        let issued = order::complete(order, &self.store, name, &challenges).await;
        issued.map_err(|error| Failure::of_order(&error))
    }

    /// The ways to validate, best first. They take turns, since either port may be closed.
    fn challenges(&self, name: &DomainName) -> Vec<ChallengeType> {
        use ChallengeType::{Http01, TlsAlpn01};
        match self.served.with_state(name, |state| state.map_or(0, |it| it.failures)) % 2 {
            _ if !self.has_http => vec![TlsAlpn01],
            0 => vec![Http01, TlsAlpn01],
            _ => vec![TlsAlpn01, Http01],
        }
    }

    async fn store_outcome(
        &self,
        name: &DomainName,
        outcome: Arc<Result<Issued, Failure>>,
    ) -> Result<bool, shorthop_storage::Error> {
        let now = self.store.now();
        let apply = move |CertificateRecord { state, challenge, pem }: &mut CertificateRecord| {
            *challenge = None;
            match &*outcome {
                Ok(Issued { leaf, pem: issued }) => {
                    (*pem, state.expires_at) = (Some(issued.clone()), Some(leaf.not_after));
                    (state.failures, state.error) = (0, None);
                    state.due_at = schedule::renewal(leaf.not_before, leaf.not_after, now);
                }
                Err(Failure { blame, word, message }) => {
                    state.failures += u64::from(*blame == Blame::Name);
                    state.error = Some((word.clone(), message.clone()));
                    state.due_at = schedule::retry(*blame, state.failures, now);
                }
            }
            !state.is_blank()
        };
        Certificates::of(&self.store).revise(name, apply).await
    }
}

impl IssuerTask {
    /// Stops ordering and gives up the lease, so that another node takes over at once.
    pub async fn stop(self) {
        self.task.abort();
        self.task.await.ok();
        Contender::give_up(&self.store, LEASE, self.holder).await;
    }
}
