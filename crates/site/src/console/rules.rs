//! Blocks, allows and the health of the feeds.

use askama::Template;
use shorthop_domain::RuleKind;
use shorthop_service::views::{FeedHealth, Rule, RuleEffect};

use super::action::{self, Done};
use crate::visit::{Outcome, Visit};
use crate::wording;

/// Of each kind, newest first. The command line lists them all.
const RULES_SHOWN: usize = 500;

#[derive(Template)]
#[template(path = "console/rules.html")]
struct Rules<'a> {
    v: &'a Visit<'a>,
    done: Option<Done>,
    blocks: Vec<Rule>,
    allows: Vec<Rule>,
    feeds: Vec<FeedHealth>,
}

#[derive(Template)]
#[template(path = "console/block.html")]
struct BlockPreview<'a> {
    v: &'a Visit<'a>,
    effect: Option<RuleEffect>,
    /// The page that the operator came from, which also takes the block.
    back: &'static str,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    let (operator, done) = action::perform(v).await?;
    let blocks = operator.rules(RuleKind::Block).await?;
    let allows = operator.rules(RuleKind::Allow).await?;
    let feeds = operator.feeds().await?;
    Ok(v.page("Blocks and feeds", &Rules { v, done, blocks, allows, feeds }))
}

pub(crate) async fn preview(v: &Visit<'_>) -> Outcome {
    let operator = v.shortener().operator(&v.caller)?;
    let effect = v.attempt(operator.preview_block(v.query.get("subject")).await);
    let back = if v.query.find("queue").is_some() { "/admin" } else { "/admin/rules" };
    Ok(v.page("Block", &BlockPreview { v, effect, back }))
}

impl Rules<'_> {
    /// A domain that could not be allowed stays in its field.
    fn refused_allow(&self) -> &str {
        let was_refused = self.done.is_none() && self.v.form.get("action") == "allow";
        if was_refused { self.v.form.get("target") } else { "" }
    }
}
