//! Answers on `--metrics-listen`.

use http::header::{ALLOW, CONTENT_TYPE};
use http::{HeaderValue, Method, Request, StatusCode};
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;

use crate::{RequestBody, Response, json_error};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) fn respond(registry: &Registry, request: &Request<RequestBody>) -> Response {
    if request.uri().path() != "/metrics" {
        return json_error(StatusCode::NOT_FOUND, "not_found", "Metrics are at /metrics.");
    }
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let mut response =
            json_error(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "Use GET.");
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
        return response;
    }
    let mut text = String::new();
    if encode(&mut text, registry).is_err() {
        let message = "A metric could not be encoded.";
        return json_error(StatusCode::INTERNAL_SERVER_ERROR, "internal", message);
    }
    let mut response = Response::new(text.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(OPEN_METRICS));
    response
}
