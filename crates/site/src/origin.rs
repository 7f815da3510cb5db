//! Whether a form was sent from one of this site's own pages.
//!
//! `SameSite` alone does not settle that: sibling subdomains and other ports count as the same site.

use http::HeaderMap;
use http::header::ORIGIN;
use shorthop_domain::BaseUrl;
use url::{Host, Url};

/// A request that says nothing of where it comes from is not from our pages: browsers always say.
pub(crate) fn is_own(headers: &HeaderMap, site: &BaseUrl) -> bool {
    // Only the browser can set this, and it holds under any name for the site. It is not sent over
    // plain HTTP, other than to loopback.
    if let Some(relation) = headers.get("sec-fetch-site") {
        return relation == "same-origin";
    }
    let Some(origin) = headers.get(ORIGIN).and_then(|origin| origin.to_str().ok()) else {
        return false;
    };
    origin == site.origin()
        || loopback_listener(origin).is_some_and(|it| Some(it) == loopback_listener(site.origin()))
}

/// The scheme and port of a loopback origin, which has several spellings.
fn loopback_listener(origin: &str) -> Option<(String, Option<u16>)> {
    let url = Url::parse(origin).ok()?;
    let is_loopback = match url.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    is_loopback.then(|| (url.scheme().to_owned(), url.port()))
}
