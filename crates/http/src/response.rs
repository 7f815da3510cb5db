//! Responses, and the extensions through which a service describes them to the server.

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

/// A response body. It is always complete before its first byte is sent.
pub type Body = http_body_util::Full<Bytes>;

/// What a service answers with.
pub type Response = http::Response<Body>;

/// Response extension: the route's name in metrics and logs. Without one it is `other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route(pub &'static str);

/// Response extension: why a request failed. It is logged with a 5xx and never sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause(pub String);

/// An uncacheable `{"error":{"code":…,"message":…}}` response.
pub fn json_error(status: StatusCode, code: &str, message: &str) -> Response {
    let body = serde_json::json!({ "error": { "code": code, "message": message } });
    let mut response = Response::new(body.to_string().into());
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json; charset=utf-8"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// Adds the `X-RateLimit-*` headers, which describe one window of a limit.
pub fn rate_limit_headers(headers: &mut HeaderMap, limit: u32, remaining: u32, resets_at: i64) {
    headers.insert(HeaderName::from_static("x-ratelimit-limit"), limit.into());
    headers.insert(HeaderName::from_static("x-ratelimit-remaining"), remaining.into());
    headers.insert(HeaderName::from_static("x-ratelimit-reset"), resets_at.into());
}

/// A fixed line or two of plain text.
pub fn plain_text(status: StatusCode, text: &'static str) -> Response {
    let mut response = Response::new(text.into());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// The status with this number. One that HTTP cannot have is the server's failure.
#[doc(hidden)]
pub fn status(number: u16) -> StatusCode {
    StatusCode::from_u16(number).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}
