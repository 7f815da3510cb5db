//! Accounts and their keys.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_domain::{ApiKey, Tier};
use shorthop_service::ErrorCode::InvalidParameter;
use shorthop_service::views::{AccountPage, AccountSummary};
use shorthop_service::{Error, input};

use super::{ADMIN, reply};
use crate::endpoint::{Call, Endpoint, Operation};
use crate::input::{AccountName, Json, Query};
use crate::reply::Reply;

const AS_IT_IS_NOW: &[&str] = &["The account as it is now."];
const WITH_ITS_KEY: &[&str] = &["The account with its key, which is shown only here."];

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminListAccounts",
            method: Method::GET,
            path: "/admin/accounts",
            summary: "List accounts",
            description: "Gives each with the number of its links, newest first.",
            answers: &["One page of accounts."],
            refusals: &[InvalidParameter],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminCreateAccount",
            path: "/admin/accounts",
            summary: "Make an account",
            description: "A name that is taken is refused.",
            answers: WITH_ITS_KEY,
            refusals: &[InvalidParameter],
            ..ADMIN
        }
        .handled_by(create),
        Operation {
            id: "adminRotateKey",
            path: "/admin/accounts/{name}/rotate",
            summary: "Replace an account's main key",
            description: "The old one stops working at once. A revoked account is revived.",
            answers: WITH_ITS_KEY,
            ..ADMIN
        }
        .handled_by(rotate),
        Operation {
            id: "adminRevokeKey",
            path: "/admin/accounts/{name}/revoke",
            summary: "Revoke an account's keys",
            description: "Ends all its keys, sessions and invitations. Its links keep redirecting.",
            answers: AS_IT_IS_NOW,
            ..ADMIN
        }
        .handled_by(revoke),
        Operation {
            id: "adminSuspendAccount",
            path: "/admin/accounts/{name}/suspend",
            summary: "Suspend an account",
            description: "Disables all its links and refuses its keys and members. Your own cannot be suspended.",
            answers: AS_IT_IS_NOW,
            ..ADMIN
        }
        .handled_by(|call, name| set_suspended(call, name, true)),
        Operation {
            id: "adminResumeAccount",
            path: "/admin/accounts/{name}/resume",
            summary: "Resume an account",
            description: "Ends its suspension. Links that something else holds stay disabled.",
            answers: AS_IT_IS_NOW,
            ..ADMIN
        }
        .handled_by(|call, name| set_suspended(call, name, false)),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Search {
    /// Only accounts whose name contains this, in any letter case.
    q: String,
    /// The `next_cursor` of the previous page.
    cursor: String,
}

/// An account to make.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "name": "newsletter", "tier": "free" }))]
struct AccountRequest {
    /// What to call it. This never changes.
    #[schemars(with = "String", length(min = 1, max = 64))]
    name: Option<Value>,
    /// Its limits: `free` unless given.
    #[schemars(with = "Option<String>", extend("enum" = ["free", "team", "admin", null]))]
    tier: Option<Value>,
}

/// An account and its new key.
#[derive(Serialize, JsonSchema)]
struct IssuedKey {
    #[serde(flatten)]
    account: AccountSummary,
    /// It is not stored, and cannot be shown again.
    key: String,
}

async fn list(call: Call, Query(sent): Query<Search>) -> Result<Reply<AccountPage>, Error> {
    reply(call.operator()?.account_page(&sent.q, &sent.cursor).await?)
}

async fn create(call: Call, Json(sent): Json<AccountRequest>) -> Result<Reply<IssuedKey>, Error> {
    let name = input::text(sent.name.as_ref(), "name", InvalidParameter)?;
    let tier: Option<Tier> = input::typed(sent.tier.as_ref(), "tier", "free, team or admin")?;
    let key = call.operator()?.create_account(name, tier.unwrap_or(Tier::Free)).await?;
    issued(&call, name, &key).await
}

async fn rotate(call: Call, AccountName(name): AccountName) -> Result<Reply<IssuedKey>, Error> {
    issued(&call, &name, &call.operator()?.rotate_key(&name).await?).await
}

async fn revoke(
    call: Call,
    AccountName(name): AccountName,
) -> Result<Reply<AccountSummary>, Error> {
    call.operator()?.revoke_key(&name).await?;
    reply(call.operator()?.account_summary(&name).await?)
}

async fn set_suspended(
    call: Call,
    AccountName(name): AccountName,
    is_suspended: bool,
) -> Result<Reply<AccountSummary>, Error> {
    call.operator()?.set_suspended(&name, is_suspended).await?;
    reply(call.operator()?.account_summary(&name).await?)
}

async fn issued(call: &Call, name: &str, key: &ApiKey) -> Result<Reply<IssuedKey>, Error> {
    let account = call.operator()?.account_summary(name).await?;
    reply(IssuedKey { account, key: key.reveal().to_owned() })
}
