//! Identifying a caller by its key or its name, and noting when each key was last used.

use std::collections::HashSet;
use std::net::IpAddr;
use std::time::Duration;

use parking_lot::Mutex;
use shorthop_domain::ApiKey;
use shorthop_shares::Holder;
use shorthop_storage::{AccountRecord, Accounts, KeyRecord, Source, Teams};

use crate::caller::key_refusal;
use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::teams::checked_name;
use crate::{Caller, Shortener};

/// How long a request waits for its key's use to be stored. The write goes on without it.
const MARK_WAIT: Duration = Duration::from_millis(50);

/// A minute, and the keys whose use in it this node has tried to store.
#[derive(Debug, Default)]
pub(crate) struct MarkedKeys(Mutex<(i64, HashSet<[u8; 32]>)>);

impl Shortener {
    /// Identifies whoever calls from `address`. A wrong key is refused, never taken for no key.
    ///
    /// Keys are not cached, so a revoked one stops working at once on every node.
    pub async fn authenticate(&self, address: IpAddr, key: Option<&str>) -> Result<Caller> {
        let Some(key) = key else { return Ok(Caller::anonymous(address)) };
        if let Some(key) = ApiKey::parse(key)
            && let Some(caller) = self.caller_with_key(address, &key).await?
        {
            return Ok(caller);
        }
        self.spend(&Caller::anonymous(address), Activity::Lookup).await?;
        Err(key_refusal("The API key is unknown, or has been revoked or suspended."))
    }

    /// Identifies a caller by the value of its `Authorization` header.
    ///
    /// Schemes other than `Bearer` are ignored, but a key that was sent without any is a key.
    pub async fn authenticate_bearer(
        &self,
        address: IpAddr,
        header: Option<&[u8]>,
    ) -> Result<Caller> {
        let header = String::from_utf8_lossy(header.unwrap_or_default().trim_ascii());
        let (scheme, key) = header.split_once([' ', '\t']).unwrap_or((&header, ""));
        let is_bearer = scheme.trim_end_matches(':').eq_ignore_ascii_case("bearer");
        let key = if is_bearer { Some(key) } else { ApiKey::parse(scheme).map(|_| scheme) };
        self.authenticate(address, key).await
    }

    /// Acts for the account with this name, for a program that has its own way to know who is asking.
    ///
    /// The caller has the rights and the limits of the account's main key, and links' histories name
    /// it `program`. Get one for each request: it does not notice a later suspension.
    pub async fn caller_for(&self, account: &str) -> Result<Caller> {
        let account = self.account_named(account).await?;
        if account.suspended {
            return Err(Error::forbidden(format!("The account {:?} is suspended.", account.name)));
        }
        Ok(Caller::named(account))
    }

    pub(crate) async fn account_named(&self, name: &str) -> Result<AccountRecord> {
        let name = checked_name(name)?;
        Accounts::of(self.store()).named(name).await?.ok_or_else(|| Error::no_such_account(name))
    }

    /// Spends one MCP tool call. The caller returned is exempt from the limits that this replaces.
    pub async fn admit_tool_call(&self, mut caller: Caller) -> Result<Caller> {
        self.spend(&caller, Activity::ToolCall).await?;
        caller.is_tool_call = true;
        Ok(caller)
    }

    /// A limit on wrong keys cannot come first, or one bad script would lock out its whole office.
    async fn caller_with_key(&self, address: IpAddr, key: &ApiKey) -> Result<Option<Caller>> {
        let turn = self.0.queues.lookups.take(Holder::address(address)).await?;
        let found = Teams::of(self.store()).by_key(key).await?;
        drop(turn);
        let Some((account, credential)) = found else { return Ok(None) };
        if let Source::Key(key) = &credential.source {
            self.mark_used(key).await;
        }
        Ok(Some(Caller::with_credential(account, credential)))
    }

    /// Writes at most once a minute for each key. A database that takes no writes fails no request.
    async fn mark_used(&self, key: &KeyRecord) {
        let minute = self.store().now().as_second() / 60;
        let is_stored = key.used_at.is_some_and(|at| at.as_second() / 60 == minute);
        if is_stored || !self.0.marked_keys.insert(minute, key.digest) {
            return;
        }
        let (store, key) = (self.store().clone(), key.clone());
        let marked = tokio::spawn(async move { Teams::of(&store).mark_used(&key).await });
        tokio::time::timeout(MARK_WAIT, marked).await.ok();
    }
}

impl MarkedKeys {
    /// Whether it is new in this minute.
    fn insert(&self, minute: i64, digest: [u8; 32]) -> bool {
        let mut marked = self.0.lock();
        if marked.0 != minute {
            *marked = (minute, HashSet::new());
        }
        marked.1.insert(digest)
    }
}
