//! Blocks, allows and the health of the feeds.

use askama::Template;
use shorthop_domain::RuleKind;
use shorthop_service::views::{FeedHealth, Rule, RuleEffect};

use super::action::{self, Done};
use crate::request::{Outcome, PageRequest};
use crate::wording;

/// Of each kind, newest first. The command line lists them all.
const RULES_SHOWN: usize = 500;

#[derive(Template)]
#[template(path = "console/rules.html")]
struct Rules<'a> {
    req: &'a PageRequest<'a>,
    done: Option<Done>,
    blocks: Vec<Rule>,
    allows: Vec<Rule>,
    feeds: Vec<FeedHealth>,
}

#[derive(Template)]
#[template(path = "console/block.html")]
struct BlockPreview<'a> {
    req: &'a PageRequest<'a>,
    effect: Option<RuleEffect>,
    /// The page that the operator came from, which also takes the block.
    back: &'static str,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let (operator, done) = action::perform(req).await?;
    let blocks = operator.rules(RuleKind::Block).await?;
    let allows = operator.rules(RuleKind::Allow).await?;
    let feeds = operator.feeds().await?;
    Ok(req.page("Blocks and feeds", &Rules { req, done, blocks, allows, feeds }))
}

pub(crate) async fn preview(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let effect = req.attempt(operator.preview_block(req.query.get("subject")).await);
    let back = if req.query.find("queue").is_some() { "/admin" } else { "/admin/rules" };
    Ok(req.page("Block", &BlockPreview { req, effect, back }))
}

impl Rules<'_> {
    /// A domain that could not be allowed stays in its field.
    fn refused_allow(&self) -> &str {
        let was_refused = self.done.is_none() && self.req.form.get("action") == "allow";
        if was_refused { self.req.form.get("target") } else { "" }
    }
}
