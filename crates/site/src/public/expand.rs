//! Showing where a link leads, hop by hop.

use askama::Template;
use shorthop_service::views::Expansion;

use crate::visit::{Outcome, Visit};
use crate::wording;

#[derive(Template)]
#[template(path = "public/expand.html")]
struct Expand<'a> {
    v: &'a Visit<'a>,
    chain: Option<Expansion>,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    let chain = match v.query.find("url") {
        Some(url) => v.attempt(v.shortener().expand(&v.anonymous(), url).await),
        None => None,
    };
    Ok(v.page("Expand a link", &Expand { v, chain: chain.map(|chain| chain.value) }))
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
