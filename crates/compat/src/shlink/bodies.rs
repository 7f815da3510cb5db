//! Reading a request's JSON, and writing a success.

use http::StatusCode;
use serde_json::{Map, Value};
use shorthop_http::Response;

use super::problem::Problem;
use crate::call::{Call, reply};

pub(super) fn object_in(call: &Call) -> Result<Map<String, Value>, Problem> {
    serde_json::from_slice(call.body()?).map_err(|_| {
        let detail = "The body must be a JSON object.";
        Problem::new(400, "malformed-request-body", "Malformed request body", detail)
    })
}

pub(super) fn ok(body: &Value) -> Response {
    reply(StatusCode::OK, "application/json", body.to_string())
}

pub(super) fn no_content() -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    response
}
