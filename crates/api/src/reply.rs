//! Writing replies.

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use shorthop_http::{Response, json_error, rate_limit_headers};
use shorthop_service::{Allowance, Metered};

pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json; charset=utf-8");
pub(crate) const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");

pub(crate) fn json(status: StatusCode, value: &impl Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(body) => bytes(status, JSON, body.into()),
        Err(_) => json_error(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            "The reply could not be written.",
        ),
    }
}

/// 200, with the rate-limit headers.
pub(crate) fn metered(result: &Metered<impl Serialize>) -> Response {
    with_allowance(json(StatusCode::OK, &result.value), result.allowance)
}

pub(crate) fn bytes(status: StatusCode, media_type: HeaderValue, body: Bytes) -> Response {
    let mut response = no_content();
    (*response.status_mut(), *response.body_mut()) = (status, body.into());
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
        .headers_mut()
        .insert(X_CONTENT_TYPE_OPTIONS, const { HeaderValue::from_static("nosniff") });
    response
}

pub(crate) fn no_content() -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    response.headers_mut().insert(CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
    response
}

pub(crate) fn with_allowance(mut response: Response, allowance: Option<Allowance>) -> Response {
    if let Some(allowance) = allowance {
        rate_limit_headers(
            response.headers_mut(),
            allowance.limit,
            allowance.remaining,
            allowance.resets_at_second(),
        );
    }
    response
}
