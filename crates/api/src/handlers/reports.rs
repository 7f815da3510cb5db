//! Reporting a link.

use http::{Method, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_http::Response;
use shorthop_service::ErrorCode::{InvalidCode, InvalidParameter, NotFound, ReasonTooLong};
use shorthop_service::{Error, MAX_REASON_CHARS};

use crate::call::Call;
use crate::endpoint::{Encoding, Endpoint, Key, Success, body};
use crate::{input, reply};

pub(super) static CREATE: Endpoint = Endpoint {
    id: "reportLink",
    method: Method::POST,
    path: "/reports",
    summary: "Report a link",
    description: "Puts a link of this service in the operator's queue, and has its redirects checked \
        against the blocklist. The rate-limit headers describe an hour.",
    key: Key::Optional,
    query: None,
    body: body::<ReportRequest>(Encoding::Json),
    successes: &[Success::json::<Accepted>(StatusCode::ACCEPTED, "The report is stored.")],
    refusals: &[InvalidCode, ReasonTooLong, InvalidParameter, NotFound],
    handler: |call| Box::pin(report_link(call)),
};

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

async fn report_link(call: &Call<'_>) -> Result<Response, Error> {
    let request: ReportRequest = call.body(Encoding::Json)?;
    let link = input::text(request.short_url, "short_url", InvalidCode)?;
    let reason = input::text(request.reason, "reason", InvalidParameter)?;
    let stored = call.shortener.report(&call.caller, &link, &reason).await?;
    Ok(reply::with_allowance(
        reply::json(StatusCode::ACCEPTED, &Accepted { ok: true }),
        stored.allowance,
    ))
}
