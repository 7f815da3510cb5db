//! What the holder of a key can do with its own links.

use shorthop_domain::Cause;
use shorthop_storage::{AccountRecord, Hold, LinkEdit, LinkRecord};

use crate::caller::key_refusal;
use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::shorten::unsafe_destination;
use crate::views::{Account, AccountLimit, Link, LinkPage};
use crate::{Caller, LinkSearch, Metered, Shortener, time};

/// What an owner changes about a link. What is `None` stays.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkChange {
    /// The new destination.
    pub url: Option<String>,
    /// The new expiry in ISO 8601; empty for never.
    pub expires_at: Option<String>,
}

impl Shortener {
    /// The caller's tier, its limits and what is left of them.
    pub async fn account(&self, caller: &Caller) -> Result<Metered<Account>> {
        self.as_owner(caller, |account| async move {
            let minute = self.link_allowance(caller).await.map(AccountLimit::minute);
            let quota = self.quota(caller).map(|quota| AccountLimit::quota(quota, account));
            let limits = minute.into_iter().chain(quota).collect();
            Ok(Account {
                name: account.name.clone(),
                tier: account.tier,
                created_at: account.created_at,
                limits,
            })
        })
        .await
    }

    /// The caller's links, newest first, without those that it deleted.
    pub async fn own_links(
        &self,
        caller: &Caller,
        search: &LinkSearch,
    ) -> Result<Metered<LinkPage>> {
        self.as_owner(caller, |account| self.list(caller, Some(account.id), search)).await
    }

    /// One of the caller's links, in any state.
    pub async fn own_link(&self, caller: &Caller, code: &str) -> Result<Metered<Link>> {
        self.as_owner(caller, |account| async move {
            Ok(self.view(caller, self.owned(account, code).await?))
        })
        .await
    }

    /// Changes one of the caller's links. An expired one can be changed, but not a disabled one.
    pub async fn edit_link(
        &self,
        caller: &Caller,
        code: &str,
        change: &LinkChange,
    ) -> Result<Metered<Link>> {
        self.as_owner(caller, |account| async move {
            let link = self.owned(account, code).await?;
            let mut edit = LinkEdit::default();
            edit.destination =
                change.url.as_deref().map(|url| self.destination(url)).transpose()?;
            edit.expires_at = change.expires_at.as_deref().map(time::parse_expiry).transpose()?;
            if let Some(destination) = &edit.destination
                && destination.as_str() != link.url
                && self.unsafe_among(&[destination]).await?.contains(&true)
            {
                return Err(unsafe_destination());
            }
            let edited = self.store().edit_link(link.id, edit).await?;
            Ok(self.view(caller, edited.ok_or_else(Error::no_such_link)?))
        })
        .await
    }

    /// Disables one of the caller's links. Its code is never given to another.
    pub async fn delete_link(&self, caller: &Caller, code: &str) -> Result<Metered<()>> {
        self.as_owner(caller, |account| async move {
            let link = self.owned(account, code).await?;
            Ok(self.store().hold(Hold::new(link.id, Cause::Owner, ""), None).await?)
        })
        .await
    }

    /// Requires a key, and counts the call against its flood limit.
    pub(crate) async fn as_owner<'a, T, F: Future<Output = Result<T>>>(
        &self,
        caller: &'a Caller,
        work: impl FnOnce(&'a AccountRecord) -> F,
    ) -> Result<Metered<T>> {
        let account = caller.account().ok_or_else(|| key_refusal("This needs an API key."))?;
        let spent = self.spend(caller, Activity::Lookup).await?;
        spent.on(work(account).await)
    }

    /// Someone else's link is as absent as one that never was.
    pub(crate) async fn owned(&self, account: &AccountRecord, code: &str) -> Result<LinkRecord> {
        let found = self.find(code).await?;
        found.filter(|link| link.account == Some(account.id)).ok_or_else(Error::no_such_link)
    }
}
