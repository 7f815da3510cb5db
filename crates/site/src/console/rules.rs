//! Blocks, allows and the health of the feeds.

use askama::Template;
use shorthop_domain::RuleKind;
use shorthop_service::views::{FeedHealth, Rule, RuleEffect};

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

#[derive(Template)]
#[template(path = "console/block.html")]
struct BlockPreview<'a> {
    req: &'a PageRequest<'a>,
    subject: &'a str,
    effect: Option<RuleEffect>,
    is_blocked: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let blocks = operator.rules(RuleKind::Block).await?;
    let allows = operator.rules(RuleKind::Allow).await?;
    let feeds = operator.feeds().await?;
    Ok(req.page("Blocks and feeds", &Rules { req, blocks, allows, feeds }))
}

pub(crate) async fn preview(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let subject = req.form.find("subject").unwrap_or_else(|| req.query.get("subject"));
    let effect = req.attempt(operator.preview_block(subject).await);
    let blocks = operator.rules(RuleKind::Block).await?;
    let is_blocked =
        effect.as_ref().is_some_and(|it| blocks.iter().any(|rule| rule.subject == it.subject));
    Ok(req.page("Block", &BlockPreview { req, subject, effect, is_blocked }))
}

impl BlockPreview<'_> {
    /// The subject that the count on the page is for. Empty if there is none.
    fn counted(&self) -> &str {
        self.effect.as_ref().map_or("", |effect| &effect.subject)
    }
}

/// The page that the operator came from to block something.
pub(super) fn back<'a>(req: &'a PageRequest<'_>) -> &'a str {
    req.back(if req.query.find("queue").is_some() { "/admin" } else { "/admin/rules" })
}
