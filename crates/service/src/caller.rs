//! Who is asking, how they have shown it, and what they may do.

use std::net::IpAddr;
use std::sync::Arc;

use shorthop_domain::{Actor, ErrorCode, LinkOptions, Refusal, Scope, Scopes, Tier, Via};
use shorthop_ratelimit::Client;
use shorthop_shares::Holder;
use shorthop_storage::{AccountRecord, Credential, Editor, MemberRecord, Source, Store};

use crate::error::{Error, Result};

/// An address, an account or the operator. Limits and ownership follow from it.
#[derive(Clone)]
pub struct Caller {
    /// Whose links it makes and manages.
    account: Option<Arc<AccountRecord>>,
    kind: Kind,
    scopes: Scopes,
    /// An MCP tool call, which has paid from its own allowance.
    pub(crate) is_tool_call: bool,
}

#[derive(Clone)]
enum Kind {
    /// Only its address is known.
    Address(IpAddr),
    /// It has one of the account's keys or sessions.
    Account(Arc<Credential>),
    /// The program that embeds us vouches for it.
    Named,
    /// It runs the program.
    Operator,
}

impl Caller {
    /// Someone without a key.
    pub fn anonymous(address: IpAddr) -> Self {
        Self::new(None, Kind::Address(address), Scopes::KEYLESS)
    }

    /// Whoever runs the program: no limits, and every right.
    pub fn operator() -> Self {
        Self::new(None, Kind::Operator, Scopes::ALL)
    }

    /// The name of the caller's account.
    pub fn account_name(&self) -> Option<&str> {
        self.account().map(|account| account.name.as_str())
    }

    /// Whether this is the operator, or acts for an admin account with its rights.
    pub fn is_admin(&self) -> bool {
        self.scopes.has(Scope::Admin)
    }

    /// Whether this is only an address.
    pub fn is_anonymous(&self) -> bool {
        matches!(self.kind, Kind::Address(_))
    }

    #[doc(hidden)]
    pub fn scopes(&self) -> Scopes {
        self.scopes
    }

    /// The member or the key that it is.
    #[doc(hidden)]
    pub fn via(&self) -> Option<Via> {
        self.credential().map(Credential::via)
    }

    /// The member who is signed in, if it is one.
    #[doc(hidden)]
    pub fn member(&self) -> Option<&MemberRecord> {
        match &self.credential()?.source {
            Source::Session(member) => Some(member),
            Source::Key(_) => None,
        }
    }

    /// Refuses a caller that may not do this kind of thing.
    #[doc(hidden)]
    pub fn require(&self, scope: Scope) -> Result<()> {
        if self.scopes.has(scope) {
            Ok(())
        } else if self.is_anonymous() {
            Err(key_refusal("This needs an API key, sent as Authorization: Bearer <key>."))
        } else {
            Err(Error::forbidden(match self.member() {
                Some(member) => format!("Your role here, {}, does not allow that.", member.role),
                None => format!("This needs a key with the scope {scope}."),
            }))
        }
    }

    /// Whether it may set routes and caps, which can hide a destination from a checker.
    #[doc(hidden)]
    pub fn may_route_and_cap(&self) -> bool {
        self.is_admin() || self.account().is_some_and(|account| account.tier != Tier::Free)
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
        Self::new(Some(account), Kind::Operator, Scopes::ALL)
    }

    /// With the rights and the limits of the account's main key.
    pub(crate) fn named(account: AccountRecord) -> Self {
        let scopes = account.tier.scopes();
        Self::new(Some(account), Kind::Named, scopes)
    }

    pub(crate) fn is_operator(&self) -> bool {
        matches!(self.kind, Kind::Operator)
    }

    pub(crate) fn with_credential(account: AccountRecord, credential: Credential) -> Self {
        let scopes = credential.scopes;
        Self::new(Some(account), Kind::Account(Arc::new(credential)), scopes)
    }

    pub(crate) fn credential(&self) -> Option<&Credential> {
        match &self.kind {
            Kind::Account(credential) => Some(credential),
            Kind::Address(_) | Kind::Named | Kind::Operator => None,
        }
    }

    pub(crate) fn account(&self) -> Option<&Arc<AccountRecord>> {
        self.account.as_ref()
    }

    /// Whose allowance is spent; `None` for those without limits.
    pub(crate) fn client(&self) -> Option<Client> {
        match self.kind {
            Kind::Address(address) => Some(Client::address(address)),
            Kind::Account(_) | Kind::Named => {
                let limited = self.account().filter(|account| account.tier.period().is_some());
                limited.map(|account| Client::account(account.id.0))
            }
            Kind::Operator => None,
        }
    }

    /// Whose share of the queues it takes.
    pub(crate) fn holder(&self) -> Holder {
        match (&self.kind, self.account()) {
            (Kind::Address(address), _) => Holder::address(*address),
            (Kind::Account(_) | Kind::Named, Some(account)) => Holder::account(account.id.0),
            _ => Holder::OPERATOR,
        }
    }

    /// Changes links in its name, given how the history would name its account.
    pub(crate) fn editor<'s>(&self, store: &'s Store, role: fn(String) -> Actor) -> Editor<'s> {
        let Some(name) = self.account_name().filter(|_| !self.is_operator()) else {
            return store.editor(Some(Actor::Operator));
        };
        let via = match self.credential() {
            Some(credential) => (!credential.is_main_key()).then(|| credential.via()),
            None => Some(Via::Program),
        };
        store.editor(Some(role(name.to_owned()))).via(via)
    }

    fn new(account: Option<AccountRecord>, kind: Kind, scopes: Scopes) -> Self {
        Self { account: account.map(Arc::new), kind, scopes, is_tool_call: false }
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
        let key_with = |scopes| Caller::new(None, Kind::Operator, scopes);
        assert_eq!(answers(Caller::anonymous([192, 0, 2, 1].into())), [401, 200, 401, 401]);
        assert_eq!(answers(key_with(Scopes::only(Scope::Edit))), [403, 403, 200, 403]);
        assert_eq!(answers(key_with(Scopes::OWNER)), [200, 200, 200, 403]);
        assert_eq!(answers(Caller::operator()), [200; 4]);
    }
}
