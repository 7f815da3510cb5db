//! Who is asking.

use std::net::IpAddr;
use std::sync::Arc;

use shorthop_domain::{ApiKey, ErrorCode, Refusal, Tier};
use shorthop_ratelimit::Client;
use shorthop_storage::AccountRecord;

use crate::Shortener;
use crate::error::{Error, Result};
use crate::limits::Activity;

/// An address, an account or the operator. Limits and ownership follow from it.
#[derive(Clone)]
pub struct Caller {
    identity: Identity,
    /// An MCP tool call, which has paid from its own allowance.
    pub(crate) is_tool_call: bool,
}

#[derive(Clone)]
enum Identity {
    Address(IpAddr),
    Account(Arc<AccountRecord>),
    Operator,
}

impl Caller {
    /// Someone without a key.
    pub fn anonymous(address: IpAddr) -> Self {
        Self::new(Identity::Address(address))
    }

    /// Whoever runs the program: no limits, and every right.
    pub fn operator() -> Self {
        Self::new(Identity::Operator)
    }

    /// The name of the caller's account.
    pub fn account_name(&self) -> Option<&str> {
        self.account().map(|account| account.name.as_str())
    }

    /// Whether this is the operator, or holds an admin key.
    pub fn is_admin(&self) -> bool {
        self.client().is_none()
    }

    /// Whether this is only an address.
    pub fn is_anonymous(&self) -> bool {
        matches!(self.identity, Identity::Address(_))
    }

    pub(crate) fn account(&self) -> Option<&Arc<AccountRecord>> {
        match &self.identity {
            Identity::Account(account) => Some(account),
            _ => None,
        }
    }

    /// Whose allowance is spent; `None` for those without limits.
    pub(crate) fn client(&self) -> Option<Client> {
        match &self.identity {
            Identity::Address(address) => Some(Client::address(*address)),
            Identity::Account(account) if account.tier != Tier::Admin => {
                Some(Client::account(account.id.0))
            }
            _ => None,
        }
    }

    fn new(identity: Identity) -> Self {
        Self { identity, is_tool_call: false }
    }
}

impl Shortener {
    /// Identifies whoever calls from `address`. A wrong key is refused, never taken for no key.
    ///
    /// Keys are not cached, so a revoked one stops working at once on every node.
    pub async fn authenticate(&self, address: IpAddr, key: Option<&str>) -> Result<Caller> {
        let Some(key) = key else { return Ok(Caller::anonymous(address)) };
        if let Some(key) = ApiKey::parse(key)
            && let Some(account) = self.store().account_for(&key).await?
        {
            return Ok(Caller::new(Identity::Account(Arc::new(account))));
        }
        self.spend(&Caller::anonymous(address), Activity::Lookup).await?;
        Err(key_refusal("The API key is unknown or has been revoked."))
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

    /// Spends one MCP tool call. The caller returned is exempt from the limits that this replaces.
    pub async fn admit_tool_call(&self, caller: Caller) -> Result<Caller> {
        self.spend(&caller, Activity::ToolCall).await?;
        Ok(Caller { is_tool_call: true, ..caller })
    }
}

pub(crate) fn key_refusal(message: &'static str) -> Error {
    Refusal::new(ErrorCode::InvalidKey, message).into()
}

/// An address is left out, so that it cannot reach a log.
impl std::fmt::Debug for Caller {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.identity {
            Identity::Address(_) => f.write_str("Caller::Anonymous"),
            Identity::Account(account) => write!(f, "Caller::Account({:?})", account.name),
            Identity::Operator => f.write_str("Caller::Operator"),
        }
    }
}
