//! The replies that are not pages.

use bytes::Bytes;
use http::header::{ALLOW, CACHE_CONTROL, LOCATION};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode};
use shorthop_http::{Body, Response, Route, plain_text};

/// A response that has the allocations of a request, which is finished with, but none of its content.
pub(crate) fn recycle(Parts { mut headers, mut extensions, .. }: Parts) -> Response {
    headers.clear();
    extensions.clear();
    let mut response = Response::default();
    (*response.headers_mut(), *response.extensions_mut()) = (headers, extensions);
    response
}

/// Turns an empty response into a redirect.
pub(crate) fn redirect(mut response: Response, url: &[u8]) -> Response {
    let Ok(location) = HeaderValue::from_bytes(url) else {
        return plain_text(
            StatusCode::INTERNAL_SERVER_ERROR,
            "The stored destination is damaged.\n",
        );
    };
    *response.status_mut() = StatusCode::FOUND;
    let headers = response.headers_mut();
    headers.insert(LOCATION, location);
    headers.insert(CACHE_CONTROL, const { HeaderValue::from_static("private, no-cache") });
    headers.insert(
        const { HeaderName::from_static("x-robots-tag") },
        const { HeaderValue::from_static("noindex") },
    );
    response
}

pub(crate) fn wrong_method() -> Response {
    let mut response =
        plain_text(StatusCode::METHOD_NOT_ALLOWED, "Short links take GET and HEAD.\n");
    response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
    response
}

pub(crate) fn page(page: http::Response<Bytes>) -> Response {
    page.map(Body::new)
}

pub(crate) fn labelled(mut response: Response, route: &'static str) -> Response {
    response.extensions_mut().insert(Route(route));
    response
}
