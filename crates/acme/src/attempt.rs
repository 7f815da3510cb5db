//! One attempt for one name: claiming it, ordering, and storing what came of that.

use std::sync::Arc;
use std::time::Duration;

use instant_acme::{Account, ChallengeType, Error, Identifier, NewOrder};
use jiff::SignedDuration;
use shorthop_domain::DomainName;
use shorthop_storage::{CertificateRecord, Certificates};
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};

use crate::failure::{Blame, Failure};
use crate::order::{self, Issued};
use crate::{Issuer, schedule};

/// For opening the account, and again for placing the order.
const REQUEST_DEADLINE: Duration = Duration::from_secs(20);
const ORDER_DEADLINE: Duration = Duration::from_secs(75);

/// Longer than those together. An order that was cut off by a crash is made again after this.
const CLAIM: SignedDuration = SignedDuration::from_mins(2);

/// Opened by the first attempt that needs it. Those that wait for it share its failure too.
pub(crate) type SharedAccount = Arc<OnceCell<Result<Account, Failure>>>;

impl Issuer {
    /// Says what is to blame, if it failed.
    pub(crate) async fn attempt(
        self: Arc<Self>,
        name: DomainName,
        account: SharedAccount,
    ) -> Option<Blame> {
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
        let outcome = Arc::new(self.order(&name, &account).await);
        // A certificate that is lost here would count against the authority's limits.
        while let Err(error) = self.store_outcome(&name, Arc::clone(&outcome)).await {
            tracing::warn!(host = %name, %error, "cannot store the result of an order");
            sleep(Duration::from_secs(2)).await;
        }
        match &*outcome {
            Ok(it) => tracing::info!(host = %name, until = %it.leaf.not_after, "got a certificate"),
            Err(it) => tracing::warn!(host = %name, cause = it.message, "cannot get a certificate"),
        }
        outcome.as_ref().as_ref().err().map(|failure| failure.blame)
    }

    /// Makes a name due again whose attempt was abandoned, unless that had stored its outcome.
    pub(crate) async fn release(&self, name: &DomainName) -> Result<bool, shorthop_storage::Error> {
        let now = self.store.now();
        let release = move |CertificateRecord { state, .. }: &mut CertificateRecord| {
            std::mem::replace(&mut state.due_at, now) <= schedule::after(now, CLAIM)
        };
        Certificates::of(&self.store).revise(name, release).await
    }

    async fn order(&self, name: &DomainName, account: &SharedAccount) -> Result<Issued, Failure> {
        let open =
            || within(REQUEST_DEADLINE, self.authority.account(&self.store), Failure::of_account);
        let account = account.get_or_init(open).await.clone()?;
        let names = [Identifier::Dns(name.to_string())];
        let wanted = NewOrder::new(&names);
        let order =
            within(REQUEST_DEADLINE, account.new_order(&wanted), Failure::of_new_order).await;
        if order.as_ref().is_err_and(|failure| failure.reason == "accountDoesNotExist") {
            self.authority.forget_account(&self.store).await.ok();
        }
        let challenges = self.challenges(name);
        let issued = order::complete(order?, &self.store, name, &challenges);
        within(ORDER_DEADLINE, issued, Failure::of_order).await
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
                Err(Failure { blame, reason, message }) => {
                    state.failures += u64::from(*blame == Blame::Name);
                    state.error = Some((reason.clone(), message.clone()));
                    state.due_at = schedule::retry(*blame, state.failures, now);
                }
            }
            true
        };
        Certificates::of(&self.store).revise(name, apply).await
    }
}

async fn within<T>(
    deadline: Duration,
    step: impl Future<Output = Result<T, Error>>,
    to_failure: fn(&Error) -> Failure,
) -> Result<T, Failure> {
    timeout(deadline, step)
        .await
        .unwrap_or(Err(Error::Timeout(None)))
        .map_err(|error| to_failure(&error))
}
