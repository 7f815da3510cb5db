//! CORS: `/v1` answers every origin, and the website's own copy under `/api/v1` none.

use http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_METHOD,
};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method};
use shorthop_http::Response;

use crate::prefix::endpoint_path;
use crate::reply;

const EXPOSED: &str =
    "X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, Retry-After, Location";

/// Adds the CORS headers that a reply to `path` needs. [`Api`](crate::Api) does so itself; this is
/// for the replies that a server makes in its place.
pub fn add_cors_headers(path: &str, headers: &mut HeaderMap) {
    if is_open(path) {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, const { HeaderValue::from_static("*") });
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, const { HeaderValue::from_static(EXPOSED) });
    }
}

/// Any other OPTIONS request is a wrong method like the rest.
pub(crate) fn is_preflight(head: &Parts) -> bool {
    head.method == Method::OPTIONS
        && head.headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD)
        && is_open(head.uri.path())
}

pub(crate) fn preflight() -> Response {
    let mut response = reply::no_content();
    let headers = [
        (ACCESS_CONTROL_ALLOW_METHODS, "GET, HEAD, POST, PATCH, DELETE"),
        // The wildcard does not cover `authorization`.
        (ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type, x-api-key, *"),
        (ACCESS_CONTROL_MAX_AGE, "86400"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn is_open(path: &str) -> bool {
    endpoint_path(path).is_some() && !path.starts_with("/api/")
}
