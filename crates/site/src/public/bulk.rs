//! Shortening many URLs, one to a line.

use askama::Template;
use shorthop_domain::trim_pasted;
use shorthop_service::views::Shortened;
use shorthop_service::{MAX_BULK_URLS, Refusal};

use crate::visit::{Outcome, Visit};

const TITLE: &str = "Shorten many links";

#[derive(Template)]
#[template(path = "public/bulk.html")]
struct Bulk<'a> {
    v: &'a Visit<'a>,
    rows: Vec<(&'a str, Result<Shortened, Refusal>)>,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    Ok(v.page(TITLE, &Bulk { v, rows: Vec::new() }))
}

pub(crate) async fn shorten(v: &Visit<'_>) -> Outcome {
    let lines = v.form.get("urls").split(['\n', '\r']).map(trim_pasted);
    let urls: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let results = v.attempt(v.shortener().shorten_all(&v.caller, &urls).await);
    let rows = urls.into_iter().zip(results.into_iter().flat_map(|results| results.value));
    Ok(v.page(TITLE, &Bulk { v, rows: rows.collect() }))
}

impl Bulk<'_> {
    fn short_urls(&self) -> Vec<&str> {
        let made = self.rows.iter().filter_map(|(_, result)| result.as_ref().ok());
        made.map(|made| made.link.short_url.as_str()).collect()
    }
}
