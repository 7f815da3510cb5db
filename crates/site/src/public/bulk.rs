//! Shortening many URLs, one to a line.

use askama::Template;
use shorthop_domain::trim_pasted;
use shorthop_service::views::Shortened;
use shorthop_service::{MAX_BULK_URLS, Refusal};

use crate::request::{Outcome, PageRequest};

const TITLE: &str = "Shorten many links";

#[derive(Template)]
#[template(path = "public/bulk.html")]
struct Bulk<'a> {
    req: &'a PageRequest<'a>,
    rows: Vec<(&'a str, Result<Shortened, Refusal>)>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page(TITLE, &Bulk { req, rows: Vec::new() }))
}

pub(crate) async fn shorten(req: &PageRequest<'_>) -> Outcome {
    let lines = req.form.get("urls").split(['\n', '\r']).map(trim_pasted);
    let urls: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let results = req.attempt(req.shortener().shorten_all(&req.caller, &urls).await);
    let rows = urls.into_iter().zip(results.into_iter().flat_map(|results| results.value));
    Ok(req.page(TITLE, &Bulk { req, rows: rows.collect() }))
}

impl Bulk<'_> {
    fn short_urls(&self) -> Vec<&str> {
        let made = self.rows.iter().filter_map(|(_, result)| result.as_ref().ok());
        made.map(|made| made.link.short_url.as_str()).collect()
    }
}
