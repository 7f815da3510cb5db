//! The replies that are not pages.

use bytes::Bytes;
use http::header::{ALLOW, CACHE_CONTROL, LOCATION};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use shorthop_http::{Body, Response, Route, plain_text};

pub(crate) fn redirect(url: &str) -> Response {
    let Ok(location) = HeaderValue::from_str(url) else {
        return plain_text(
            StatusCode::INTERNAL_SERVER_ERROR,
            "The stored destination is damaged.\n",
        );
    };
    // With room for the request id, which the server adds.
    let mut headers = HeaderMap::with_capacity(4);
    headers.insert(LOCATION, location);
    headers.insert(CACHE_CONTROL, const { HeaderValue::from_static("private, no-cache") });
    headers.insert(
        const { HeaderName::from_static("x-robots-tag") },
        const { HeaderValue::from_static("noindex") },
    );
    let mut response = Response::default();
    (*response.status_mut(), *response.headers_mut()) = (StatusCode::FOUND, headers);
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
