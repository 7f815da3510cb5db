//! Members' sessions on the website. The API takes none.

use std::net::IpAddr;

use jiff::SignedDuration;
use shorthop_domain::Token;
use shorthop_shares::Holder;
use shorthop_storage::{Candidate, Membership, Opened, Sessions, Teams};

use crate::caller::key_refusal;
use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::{Caller, Shortener};

/// A session that has just begun.
#[derive(Debug)]
pub struct SignedIn {
    /// Its secret, for the cookie.
    pub token: Token,
    /// How many accounts it opens.
    pub accounts: usize,
}

impl SignedIn {
    /// How long it lasts.
    pub const LIFE: SignedDuration = Sessions::LIFE;
}

#[doc(hidden)]
impl Shortener {
    /// The member whose session this is. Nothing is cached, so one that has ended is refused at
    /// once on every node.
    pub async fn authenticate_session(&self, from: IpAddr, token: &Token) -> Result<Caller> {
        let turn = self.0.queues.lookups.take(Holder::address(from)).await?;
        if let Some((account, credential)) = Teams::of(self.store()).by_session(token).await? {
            return Ok(Caller::with_credential(account, credential));
        }
        drop(turn);
        self.spend(&Caller::anonymous(from), Activity::Lookup).await?;
        Err(key_refusal("Your session has ended."))
    }

    pub async fn sign_out(&self, from: IpAddr, token: &Token) -> Result<()> {
        let _turn = self.0.queues.receipts.take(Holder::address(from)).await?;
        Ok(Sessions::of(self.store()).end(token).await?)
    }

    /// The accounts that the caller's session opens, the current one first. None for a key.
    pub async fn memberships(&self, caller: &Caller) -> Result<Vec<Membership>> {
        let Some(session) = caller.credential() else { return Ok(Vec::new()) };
        self.spend(caller, Activity::Lookup).await?;
        let _turn = self.0.queues.lookups.take(caller.holder()).await?;
        Ok(Sessions::of(self.store()).memberships(session).await?)
    }

    /// Makes the caller's session act in another of its accounts.
    pub async fn switch_account(&self, caller: &Caller, name: &str) -> Result<()> {
        let chosen = self.memberships(caller).await?.into_iter().find(|it| it.account.name == name);
        if let Some((session, chosen)) = caller.credential().zip(chosen)
            && Sessions::of(self.store()).switch(session, chosen.member.id).await?
        {
            return Ok(());
        }
        Err(Error::not_found("You are not signed in to that account."))
    }

    /// For someone who has been authenticated as these members.
    pub(super) async fn begin_session(
        &self,
        opened: impl IntoIterator<Item = (Membership, Opened)>,
    ) -> Result<SignedIn> {
        let active = opened.into_iter().filter(|(it, _)| !it.account.suspended);
        let candidates = active.map(|(it, opened)| Candidate { member: it.member, opened });
        let candidates = Vec::from_iter(candidates);
        if candidates.is_empty() {
            return Err(Error::forbidden("Your account is suspended. The operator can say why."));
        }
        self.begin_session_as(candidates).await
    }

    pub(super) async fn begin_session_as(&self, candidates: Vec<Candidate>) -> Result<SignedIn> {
        let token = Token::random(&mut rand::rng());
        match Sessions::of(self.store()).begin(&token, candidates).await? {
            0 => Err(Error::forbidden(
                "Your way of signing in has just been changed. Sign in again.",
            )),
            accounts => Ok(SignedIn { token, accounts }),
        }
    }
}
