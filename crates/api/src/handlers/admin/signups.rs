//! Requests for an account.

use http::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use shorthop_service::ErrorCode::InvalidParameter;
use shorthop_service::views::{AccountSummary, SignupList};
use shorthop_service::{Error, input};

use super::{ADMIN, reply};
use crate::endpoint::{Call, Endpoint, Operation};
use crate::input::{Id, Json};
use crate::reply::{NoContent, Reply};

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminListSignups",
            method: Method::GET,
            path: "/admin/signups",
            summary: "List requests for an account",
            description: "Strangers wrote them, and their addresses are not verified.",
            answers: &["The requests that are waiting."],
            refusals: &[],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminApproveSignup",
            path: "/admin/signups/{id}/approve",
            summary: "Approve a request",
            description: "Makes a free account, whose owner signs in with the password they chose.",
            answers: &["The new account."],
            ..ADMIN
        }
        .handled_by(approve),
        Operation {
            id: "adminRejectSignup",
            method: Method::DELETE,
            path: "/admin/signups/{id}",
            summary: "Reject a request",
            description: "Deletes all that it held. Nobody is told.",
            ..ADMIN
        }
        .handled_by(reject),
    ]
}

/// How to approve a request.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({}))]
struct Approval {
    /// What to call the account, if not as asked. This never changes.
    #[schemars(with = "Option<String>", length(max = 64))]
    name: Option<Value>,
}

async fn list(call: Call, (): ()) -> Result<Reply<SignupList>, Error> {
    reply(call.operator()?.signups().await?)
}

async fn approve(
    call: Call,
    (id, Json(sent)): (Id, Json<Approval>),
) -> Result<Reply<AccountSummary>, Error> {
    let name = input::text(sent.name.as_ref(), "name", InvalidParameter)?;
    reply(call.operator()?.approve_signup(number(&id), name).await?)
}

async fn reject(call: Call, id: Id) -> Result<NoContent, Error> {
    call.operator()?.reject_signups(&[number(&id)]).await.map(|_| NoContent(None))
}

/// No request has the id 0.
fn number(id: &Id) -> i64 {
    id.0.parse().unwrap_or(0)
}
