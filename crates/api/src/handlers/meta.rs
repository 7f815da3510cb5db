//! What the service says about itself.

use bytes::Bytes;
use http::header::CACHE_CONTROL;
use http::{HeaderValue, Method, StatusCode};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use shorthop_http::Response;
use shorthop_service::Error;
use shorthop_status::Status;

use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::reply::{self, Output, Reply, Success};

/// The version of the API, which is not that of the programs.
pub(crate) const VERSION: &str = "1.0.0";

pub(super) fn status() -> Endpoint {
    Operation {
        id: "showStatus",
        method: Method::GET,
        path: "/status",
        summary: "Show status and uptime",
        description: "Gives the monitor's latest check and 90 days of uptime. It may be cached for 30 seconds.",
        key: Key::Ignored,
        answers: &["The status, degraded or not."],
        refusals: &[],
    }
    .handled_by(show_status)
}

pub(super) fn health() -> Endpoint {
    Operation {
        id: "checkHealth",
        method: Method::GET,
        path: "/health",
        summary: "Check health",
        description: "Answers while the API is up, without asking the database.",
        key: Key::Ignored,
        answers: &["The API is up."],
        refusals: &[],
    }
    .handled_by(check_health)
}

pub(super) fn description() -> Endpoint {
    Operation {
        id: "describeApi",
        method: Method::GET,
        path: "/openapi.json",
        summary: "Describe the API",
        description: "Gives this description, in OpenAPI 3.1.",
        key: Key::Ignored,
        answers: &["The description."],
        refusals: &[],
    }
    .handled_by(describe_api)
}

/// A sign of life.
#[derive(Serialize, JsonSchema)]
struct Health {
    /// Always true.
    ok: bool,
    /// The version of the API.
    #[schemars(example = VERSION)]
    version: &'static str,
}

/// The status, which may be cached for a while.
struct Cached(Status);

/// The description, as it was written at start.
struct Description(Bytes);

async fn show_status(call: Call, (): ()) -> Result<Cached, Error> {
    Ok(Cached(call.state.monitor.status().await))
}

async fn check_health(_: Call, (): ()) -> Result<Reply<Health>, Error> {
    Ok(Reply(Health { ok: true, version: VERSION }, None))
}

async fn describe_api(call: Call, (): ()) -> Result<Description, Error> {
    Ok(Description(call.state.description.clone()))
}

impl Output for Cached {
    fn successes() -> Vec<Success> {
        Reply::<Status>::successes()
    }

    fn into_response(self) -> Response {
        let mut response = reply::json(StatusCode::OK, &self.0);
        let briefly = HeaderValue::from_static("public, max-age=30");
        response.headers_mut().insert(CACHE_CONTROL, briefly);
        response
    }
}

impl Output for Description {
    fn successes() -> Vec<Success> {
        Reply::<Map<String, Value>>::successes()
    }

    fn into_response(self) -> Response {
        reply::bytes(StatusCode::OK, reply::JSON, self.0)
    }
}
