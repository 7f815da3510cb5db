//! What is not a page: assets, QR pictures and `robots.txt`.

use http::HeaderValue;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use shorthop_pages::Response;

use crate::problem::Problem;
use crate::visit::{Outcome, Visit};

/// Each rule ends where its path does: a bare `/admin` would also hide the code `administer`.
const ROBOTS: &str = "\
User-agent: *
Disallow: /admin$
Disallow: /admin/
Disallow: /links$
Disallow: /links/
Disallow: /expand?
";

pub(crate) async fn asset(v: &Visit<'_>) -> Outcome {
    shorthop_pages::asset(v.head.uri.path()).ok_or_else(Problem::no_such_page)
}

pub(crate) async fn robots(_: &Visit<'_>) -> Outcome {
    let mut response = Response::new(ROBOTS.into());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("public, max-age=86400"));
    Ok(response)
}

/// The short-link host has this too, but a browser downloads only from the page's own origin.
pub(crate) async fn qr_svg(v: &Visit<'_>) -> Outcome {
    Ok(v.site.pages.qr(&active_code(v).await?))
}

pub(crate) async fn qr_png(v: &Visit<'_>) -> Outcome {
    Ok(v.site.pages.qr_png(&active_code(v).await?))
}

async fn active_code(v: &Visit<'_>) -> Result<String, Problem> {
    Ok(v.shortener().lookup(&v.caller, v.code).await?.value.code)
}
