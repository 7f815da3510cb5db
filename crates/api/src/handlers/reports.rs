//! Reporting a link.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_service::ErrorCode::{InvalidCode, InvalidParameter, NotFound, ReasonTooLong};
use shorthop_service::{Error, MAX_REASON_CHARS, input};

use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::input::Json;
use crate::reply::Reply;

pub(super) fn create() -> Endpoint {
    Operation {
        id: "reportLink",
        method: Method::POST,
        path: "/reports",
        summary: "Report a link",
        description: "Puts a link of this service in the operator's queue, and has its redirects checked \
            against the blocklist. The rate-limit headers describe an hour.",
        key: Key::Optional,
        answers: &["The report is stored."],
        refusals: &[InvalidCode, ReasonTooLong, InvalidParameter, NotFound],
    }
    .handled_by(report_link)
}

/// An abuse report. Nothing is stored about who sent it.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "short_url": "k7m2p", "reason": "It imitates a bank's login page." }))]
struct ReportRequest {
    /// The short link, or just its code.
    #[schemars(with = "String", length(min = 1))]
    short_url: Option<Value>,
    /// What is wrong with it.
    #[schemars(with = "Option<String>", length(max = MAX_REASON_CHARS))]
    reason: Option<Value>,
}

/// An acknowledgement.
#[derive(Serialize, JsonSchema)]
struct Accepted {
    /// Always true.
    ok: bool,
}

async fn report_link(
    call: Call,
    Json(request): Json<ReportRequest>,
) -> Result<Reply<Accepted, 202>, Error> {
    let link = input::text(request.short_url.as_ref(), "short_url", InvalidCode)?;
    let reason = input::text(request.reason.as_ref(), "reason", InvalidParameter)?;
    let stored = call.shortener().report(&call.caller, link, reason).await?;
    Ok(Reply(Accepted { ok: true }, stored.allowance))
}
