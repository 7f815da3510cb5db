//! Showing where a link leads, hop by hop.

use askama::Template;
use shorthop_service::views::Expansion;

use crate::request::{Outcome, PageRequest};
use crate::wording;

#[derive(Template)]
#[template(path = "public/expand.html")]
struct Expand<'a> {
    req: &'a PageRequest<'a>,
    chain: Option<Expansion>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let chain = match req.query.find("url") {
        Some(url) => req.attempt(req.shortener().expand(&req.anonymous(), url).await),
        None => None,
    };
    Ok(req.page("Expand a link", &Expand { req, chain: chain.map(|chain| chain.value) }))
}

fn verdict_of(chain: &Expansion) -> &'static str {
    match chain {
        Expansion { flagged: true, .. } => "flagged",
        Expansion { truncated: true, .. } => "truncated",
        Expansion { reached: true, .. } => "reached",
        _ if chain.hops.last().is_some_and(|hop| matches!(hop.status, 404 | 410)) => "dead",
        _ => "unreached",
    }
}
