//! Blocks, allows and the health of the feeds.

use askama::Template;
use shorthop_domain::RuleKind;
use shorthop_service::views::{FeedHealth, Rule};

use crate::request::{Outcome, PageRequest};
use crate::wording;

/// Of each kind, newest first. The command line lists them all.
const RULES_SHOWN: usize = 500;

#[derive(Template)]
#[template(path = "console/rules.html")]
struct Rules<'a> {
    req: &'a PageRequest<'a>,
    blocks: Vec<Rule>,
    allows: Vec<Rule>,
    feeds: Vec<FeedHealth>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let blocks = operator.rules(RuleKind::Block).await?;
    let allows = operator.rules(RuleKind::Allow).await?;
    let feeds = operator.feeds().await?;
    Ok(req.page("Blocks and feeds", &Rules { req, blocks, allows, feeds }))
}
