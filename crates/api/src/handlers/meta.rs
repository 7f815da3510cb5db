//! What the service says about itself.

use http::header::CACHE_CONTROL;
use http::{HeaderValue, Method, StatusCode};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use shorthop_http::Response;
use shorthop_service::Error;
use shorthop_status::Status;

use crate::call::Call;
use crate::endpoint::{Endpoint, Key, Success};
use crate::openapi::VERSION;
use crate::reply;

pub(super) static STATUS: Endpoint = Endpoint {
    id: "showStatus",
    method: Method::GET,
    path: "/status",
    summary: "Show status and uptime",
    description: "Gives the monitor's latest check and 90 days of uptime. It may be cached for 30 seconds.",
    key: Key::Ignored,
    query: None,
    body: None,
    successes: &[Success::json::<Status>(StatusCode::OK, "The status, degraded or not.")],
    refusals: &[],
    handler: |call| Box::pin(show_status(call)),
};

pub(super) static HEALTH: Endpoint = Endpoint {
    id: "checkHealth",
    method: Method::GET,
    path: "/health",
    summary: "Check health",
    description: "Answers while the API is up, without asking the database.",
    key: Key::Ignored,
    query: None,
    body: None,
    successes: &[Success::json::<Health>(StatusCode::OK, "The API is up.")],
    refusals: &[],
    handler: |_| {
        Box::pin(async { Ok(reply::json(StatusCode::OK, &Health { ok: true, version: VERSION })) })
    },
};

pub(super) static DESCRIPTION: Endpoint = Endpoint {
    id: "describeApi",
    method: Method::GET,
    path: "/openapi.json",
    summary: "Describe the API",
    description: "Gives this description, in OpenAPI 3.1.",
    key: Key::Ignored,
    query: None,
    body: None,
    successes: &[Success::json::<Map<String, Value>>(StatusCode::OK, "The description.")],
    refusals: &[],
    handler: |call| {
        Box::pin(async {
            Ok(reply::bytes(StatusCode::OK, reply::JSON, call.state.description.clone()))
        })
    },
};

/// A sign of life.
#[derive(Serialize, JsonSchema)]
struct Health {
    /// Always true.
    ok: bool,
    /// The version of the API.
    #[schemars(example = VERSION)]
    version: &'static str,
}

async fn show_status(call: &Call<'_>) -> Result<Response, Error> {
    let mut response = reply::json(StatusCode::OK, &call.state.monitor.status().await);
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("public, max-age=30"));
    Ok(response)
}
