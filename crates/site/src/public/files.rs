//! What is not a page: assets, QR pictures and `robots.txt`.

use http::HeaderValue;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use shorthop_domain::Code;
use shorthop_pages::{QrStyle, Response};

use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};

/// Each rule ends where its path does: a bare `/admin` would also hide the code `administer`.
const ROBOTS: &str = "\
User-agent: *
Disallow: /account/
Disallow: /admin$
Disallow: /admin/
Disallow: /links$
Disallow: /links/
Disallow: /expand?
";

pub(crate) async fn asset(req: &PageRequest<'_>) -> Outcome {
    shorthop_pages::asset(req.head.uri.path()).ok_or_else(Problem::no_such_page)
}

pub(crate) async fn robots(_: &PageRequest<'_>) -> Outcome {
    let mut response = Response::new(ROBOTS.into());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("public, max-age=86400"));
    Ok(response)
}

/// The short-link host has this too, but a browser downloads only from the page's own origin.
pub(crate) async fn qr_svg(req: &PageRequest<'_>) -> Outcome {
    let (code, style) = code_and_style(req).await?;
    Ok(req.site.pages.styled_svg(&code, style)?)
}

pub(crate) async fn qr_png(req: &PageRequest<'_>) -> Outcome {
    let (code, style) = code_and_style(req).await?;
    Ok(req.site.pages.styled_png(&code, style)?)
}

async fn code_and_style(req: &PageRequest<'_>) -> Result<(Code, QrStyle), Problem> {
    let code = req.shortener().code_for_picture(&req.caller, req.link).await?.value;
    Ok((code, QrStyle::parse(|name| req.query.get(name))?))
}
