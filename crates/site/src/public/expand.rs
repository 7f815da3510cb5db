//! Showing where a link leads, hop by hop.

use askama::Template;
use shorthop_domain::Code;
use shorthop_service::views::Expansion;
use url::Url;

use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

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

impl Expand<'_> {
    /// The code of the first of our own links in the chain, if that link works.
    fn own_code(&self, chain: &Expansion) -> Option<Code> {
        let urls = chain.hops.iter().filter(|hop| hop.status == 302);
        let mut urls = urls.filter_map(|hop| Url::parse(&hop.url).ok());
        urls.find_map(|url| self.req.shortener().own_code(&url))
    }
}

fn verdict_of(chain: &Expansion) -> &'static str {
    match chain {
        Expansion { flagged: true, .. } => "flagged",
        _ if chain.hops.last().is_some_and(|hop| hop.listed) => "blocked",
        Expansion { truncated: true, .. } => "truncated",
        Expansion { onward_scheme: Some(_), .. } => "app",
        Expansion { reached: true, .. } => "reached",
        _ if chain.hops.last().is_some_and(|hop| matches!(hop.status, 404 | 410)) => "dead",
        _ => "unreached",
    }
}

fn passes_listed(chain: &Expansion) -> bool {
    chain.hops.iter().rev().skip(1).any(|hop| hop.listed)
}
