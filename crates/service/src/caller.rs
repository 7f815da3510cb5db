//! Who is asking, how they have shown it, and what they may do.

use std::net::IpAddr;
use std::sync::Arc;

use shorthop_domain::{Actor, ApiKey, ErrorCode, LinkOptions, Refusal, Scope, Scopes, Tier};
use shorthop_ratelimit::Client;
use shorthop_shares::Holder;
use shorthop_storage::AccountRecord;

use crate::Shortener;
use crate::error::{Error, Result};
use crate::limits::Activity;

/// An address, an account or the operator. Limits and ownership follow from it.
#[derive(Clone)]
pub struct Caller {
    /// Whose links it makes and manages.
    account: Option<Arc<AccountRecord>>,
    credential: Credential,
    scopes: Scopes,
    /// An MCP tool call, which has paid from its own allowance.
    pub(crate) is_tool_call: bool,
}

#[derive(Clone, Copy)]
enum Credential {
    /// None: only its address is known.
    Address(IpAddr),
    /// The account's key.
    Key,
    /// It runs the program.
    Operator,
}

impl Caller {
    /// Someone without a key.
    pub fn anonymous(address: IpAddr) -> Self {
        Self::new(None, Credential::Address(address), Scopes::KEYLESS)
    }

    /// Whoever runs the program: no limits, and every right.
    pub fn operator() -> Self {
        Self::new(None, Credential::Operator, Scopes::ALL)
    }

    /// The name of the caller's account.
    pub fn account_name(&self) -> Option<&str> {
        self.account().map(|account| account.name.as_str())
    }

    /// Whether this is the operator, or holds an admin key.
    pub fn is_admin(&self) -> bool {
        self.scopes.has(Scope::Admin)
    }

    /// Whether this is only an address.
    pub fn is_anonymous(&self) -> bool {
        matches!(self.credential, Credential::Address(_))
    }

    /// Refuses a caller that may not do this kind of thing.
    #[doc(hidden)]
    pub fn require(&self, scope: Scope) -> Result<()> {
        if self.scopes.has(scope) {
            Ok(())
        } else if self.is_anonymous() {
            Err(key_refusal("This needs an API key, sent as Authorization: Bearer <key>."))
        } else {
            Err(Refusal::new(ErrorCode::Forbidden, "This key may not do that.").into())
        }
    }

    /// Whether it may set routes and caps, which can hide a destination from a checker.
    #[doc(hidden)]
    pub fn may_route_and_cap(&self) -> bool {
        self.is_admin() || self.account().is_some_and(|account| account.tier == Tier::Team)
    }

    /// Refuses new routes or a new cap from a caller who may only keep or clear them.
    pub(crate) fn check_may_set(&self, before: &LinkOptions, after: &LinkOptions) -> Result<()> {
        let field = match after {
            _ if self.may_route_and_cap() => return Ok(()),
            it if !it.routes.is_empty() && it.routes != before.routes => "routes",
            it if it.max_clicks.is_some() && it.max_clicks != before.max_clicks => "max_clicks",
            _ => return Ok(()),
        };
        let message = "Routes and caps on clicks need an account of the team tier.";
        Err(Refusal::new(ErrorCode::Forbidden, message).on(field).into())
    }

    /// The operator, making and managing the links of `account`.
    pub(crate) fn operator_for(account: AccountRecord) -> Self {
        Self::new(Some(account), Credential::Operator, Scopes::ALL)
    }

    pub(crate) fn account(&self) -> Option<&Arc<AccountRecord>> {
        self.account.as_ref()
    }

    /// Whose allowance is spent; `None` for those without limits.
    pub(crate) fn client(&self) -> Option<Client> {
        match self.credential {
            Credential::Address(address) => Some(Client::address(address)),
            Credential::Key => {
                let limited = self.account().filter(|account| account.tier.period().is_some());
                limited.map(|account| Client::account(account.id.0))
            }
            Credential::Operator => None,
        }
    }

    /// Whose share of the queues it takes.
    pub(crate) fn holder(&self) -> Holder {
        match (self.credential, self.account()) {
            (Credential::Address(address), _) => Holder::address(address),
            (Credential::Key, Some(account)) => Holder::account(account.id.0),
            _ => Holder::OPERATOR,
        }
    }

    /// How the history names it, given how it would name its key's account.
    pub(crate) fn actor(&self, role: fn(String) -> Actor) -> Actor {
        match (self.credential, self.account_name()) {
            (Credential::Key, Some(name)) => role(name.to_owned()),
            _ => Actor::Operator,
        }
    }

    fn new(account: Option<AccountRecord>, credential: Credential, scopes: Scopes) -> Self {
        Self { account: account.map(Arc::new), credential, scopes, is_tool_call: false }
    }
}

impl Shortener {
    /// Identifies whoever calls from `address`. A wrong key is refused, never taken for no key.
    ///
    /// Keys are not cached, so a revoked one stops working at once on every node.
    pub async fn authenticate(&self, address: IpAddr, key: Option<&str>) -> Result<Caller> {
        let Some(key) = key else { return Ok(Caller::anonymous(address)) };
        if let Some(key) = ApiKey::parse(key)
            && let Some(account) = self.account_for(address, &key).await?
        {
            let scopes = account.tier.scopes();
            return Ok(Caller::new(Some(account), Credential::Key, scopes));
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

    /// Spends one MCP tool call. The caller returned is exempt from the limits that this replaces.
    pub async fn admit_tool_call(&self, caller: Caller) -> Result<Caller> {
        self.spend(&caller, Activity::ToolCall).await?;
        Ok(Caller { is_tool_call: true, ..caller })
    }

    /// A limit on wrong keys cannot come first, or one bad script would lock out its whole office.
    async fn account_for(&self, address: IpAddr, key: &ApiKey) -> Result<Option<AccountRecord>> {
        let _turn = self.0.queues.lookups.take(Holder::address(address)).await?;
        Ok(self.store().account_for(key).await?)
    }
}

/// Only the operator can act for a suspended account, whose new links would not be held.
pub(crate) fn check_not_suspended(account: &AccountRecord) -> Result<()> {
    if account.suspended {
        let message = format!("The account {:?} is suspended, so it gets no links.", account.name);
        return Err(Error::invalid("account", message));
    }
    Ok(())
}

pub(crate) fn key_refusal(message: &'static str) -> Error {
    Refusal::new(ErrorCode::InvalidKey, message).into()
}

/// An address is left out, so that it cannot reach a log.
impl std::fmt::Debug for Caller {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.account_name() {
            Some(name) => write!(f, "Caller::Account({name:?})"),
            None if self.is_anonymous() => f.write_str("Caller::Anonymous"),
            None => f.write_str("Caller::Operator"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_scope_asks_for_a_key_or_forbids_the_one_that_was_sent() {
        let answers = |caller: Caller| {
            [Scope::Read, Scope::Create, Scope::Edit, Scope::Admin]
                .map(|scope| caller.require(scope).map_or_else(|it| it.code().status(), |()| 200))
        };
        let key_with = |scopes| Caller::new(None, Credential::Key, scopes);
        assert_eq!(answers(Caller::anonymous([192, 0, 2, 1].into())), [401, 200, 401, 401]);
        assert_eq!(answers(key_with(Scopes::only(Scope::Edit))), [403, 403, 200, 403]);
        assert_eq!(answers(key_with(Scopes::OWNER)), [200, 200, 200, 403]);
        assert_eq!(answers(Caller::operator()), [200; 4]);
    }
}
