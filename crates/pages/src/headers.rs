//! The headers that tell a browser how little to trust a response.

use bytes::Bytes;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY,
    STRICT_TRANSPORT_SECURITY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use http::{HeaderMap, HeaderName, HeaderValue};
use shorthop_domain::BaseUrl;

use crate::Response;

pub(crate) const SVG: &str = "image/svg+xml";
pub(crate) const ROBOTS: HeaderName = HeaderName::from_static("x-robots-tag");
pub(crate) const NO_INDEX: HeaderValue = HeaderValue::from_static("noindex");

/// The headers of a page served from `host`, whose forms may also post to `site`.
pub(crate) fn of_page(host: &BaseUrl, site: &BaseUrl) -> HeaderMap {
    let fixed = [
        (CONTENT_TYPE, "text/html; charset=utf-8"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "DENY"),
        // Under `no-referrer`, our own forms would post with `Origin: null`.
        (REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("permissions-policy"), "camera=(), geolocation=(), microphone=()"),
    ];
    let mut headers: HeaderMap =
        fixed.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value))).collect();
    headers.insert(CONTENT_SECURITY_POLICY, policy(site));
    if host.origin().starts_with("https:") {
        headers.insert(STRICT_TRANSPORT_SECURITY, HeaderValue::from_static("max-age=31536000"));
        // Browsers log an error for this one over plain HTTP.
        headers.insert("cross-origin-opener-policy", HeaderValue::from_static("same-origin"));
    }
    headers
}

/// Anything that is not a page.
pub(crate) fn file(content_type: &'static str, content: Bytes) -> Response {
    let mut response = Response::new(content);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn policy(site: &BaseUrl) -> HeaderValue {
    // A policy cannot name a host with other characters, such as an IPv6 address.
    let can_be_named = |c: char| c.is_ascii_alphanumeric() || ".-:".contains(c);
    let site = match site.origin().split_once("//") {
        Some((scheme, host)) if !host.chars().all(can_be_named) => scheme,
        _ => site.origin(),
    };
    let policy = format!(
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self' {site}; base-uri 'none'; frame-ancestors 'none'"
    );
    HeaderValue::try_from(policy).expect("the policy is printable ASCII")
}
