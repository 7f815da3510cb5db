//! Domains, and where they send visitors who ask for no link.

use serde_json::{Map, Value, json};
use shorthop_service::input::{DomainFields, from_json, text};
use shorthop_service::{ErrorCode, Scope};

use super::bodies::{object_in, ok};
use super::problem::Outcome;
use crate::call::{Call, invalid};

/// The domain that was called, if it is a branded one, and else the instance's own.
pub(super) fn default(call: &Call) -> &str {
    if call.home.is_empty() { call.shortener.short_base().authority() } else { &call.home }
}

pub(super) async fn list(call: &Call) -> Outcome {
    let mut hosts = call.shortener.account(&call.caller).await?.value.domains;
    hosts.push(call.shortener.short_base().authority().to_owned());
    hosts.sort_by_key(|host| host != default(call));
    let data = hosts.iter().map(|host| {
        json!({ "domain": host, "isDefault": host == default(call), "redirects": redirects(call, host) })
    });
    // No domain here falls back on another's.
    let domains = json!({ "data": Vec::from_iter(data), "defaultRedirects": redirects(call, "") });
    Ok(ok(&json!({ "domains": domains })))
}

pub(super) async fn edit(call: &Call) -> Outcome {
    call.caller.require(Scope::Admin)?;
    let (operator, sent) = (call.shortener.operator(&call.caller)?, object_in(call)?);
    let host = text(sent.get("domain"), "domain", ErrorCode::InvalidParameter)?;
    let not_found = match ["regular404Redirect", "invalidShortUrlRedirect"].map(|it| sent.get(it)) {
        [Some(one), Some(other)] if one != other && !one.is_null() && !other.is_null() => {
            let message = "A domain has one page for all unknown paths here.";
            return Err(invalid("invalidShortUrlRedirect", message).into());
        }
        [one, other] => one.filter(|it| !it.is_null()).or(other).or(one),
    };
    let fields = [("root", sent.get("baseUrlRedirect")), ("not_found", not_found)];
    let fields = fields.into_iter().filter_map(|(name, it)| Some((name.to_owned(), it?.clone())));
    let fields: DomainFields = from_json(Map::from_iter(fields))?;
    let domain = operator.edit_domain(host, &fields, None).await?;
    Ok(ok(&redirects(call, &domain.host)))
}

fn redirects(call: &Call, host: &str) -> Value {
    let domain = call.shortener.own_domain(&call.caller, host);
    let (root, not_found) = domain.map(|it| (it.root, it.not_found)).unwrap_or_default();
    json!({ "baseUrlRedirect": root, "regular404Redirect": not_found, "invalidShortUrlRedirect": not_found })
}
