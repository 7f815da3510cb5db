//! Counting what blocks would disable, before they are added.

use askama::Template;
use shorthop_domain::RuleKind;
use shorthop_service::RuleForm;
use shorthop_service::views::RuleEffect;

use crate::fields::Fields;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

/// They travel in the address of the page that counts them, and proxies limit its length.
const MAX_QUERY_BYTES: usize = 7000;

/// The blocks that a form or a query names.
pub(super) struct Wanted<'a> {
    pub(super) subjects: Vec<&'a str>,
    is_prefix: bool,
    is_anonymous: bool,
}

#[derive(Template)]
#[template(path = "console/block.html")]
struct Preview<'a> {
    req: &'a PageRequest<'a>,
    wanted: Wanted<'a>,
    /// Each with whether it is blocked already. Empty if one is unusable.
    effects: Vec<(RuleEffect, bool)>,
}

pub(crate) async fn preview(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let wanted =
        Wanted::in_fields(if req.form.find("subject").is_some() { &req.form } else { &req.query });
    let effects = req.attempt(operator.preview_rules(wanted.form(), &wanted.subjects).await);
    let mut blocks = operator.rules(RuleKind::Block).await?;
    blocks.retain(|it| (it.prefix, it.anonymous) == (wanted.is_prefix, wanted.is_anonymous));
    let effects = effects.into_iter().flatten().map(|effect| {
        let is_blocked = blocks.iter().any(|rule| rule.subject == effect.subject);
        (effect, is_blocked)
    });
    Ok(req.page("Block", &Preview { req, effects: effects.collect(), wanted }))
}

/// The page that the operator came from to block something.
pub(super) fn back<'a>(req: &'a PageRequest<'_>) -> &'a str {
    req.back(if req.query.find("queue").is_some() { "/admin/reports" } else { "/admin/rules" })
}

impl<'a> Wanted<'a> {
    pub(super) fn in_fields(fields: &'a Fields) -> Self {
        let text = fields.find("target").unwrap_or_else(|| fields.get("subject"));
        let [is_prefix, is_anonymous] = ["prefix", "anonymous"].map(|it| fields.find(it).is_some());
        Self { subjects: text.split_whitespace().collect(), is_prefix, is_anonymous }
    }

    pub(super) fn form(&self) -> RuleForm {
        RuleForm::block(self.is_prefix, self.is_anonymous)
    }

    /// The page that counts them.
    pub(super) fn path(&self) -> Result<String, Problem> {
        let path = place::with("/admin/block", "subject", &self.subjects.join(" "));
        if self.subjects.len() > 1 && path.len() > MAX_QUERY_BYTES {
            let message = "That is too much for one page. Block it in parts, or by command.";
            return Err(Problem::invalid(message).on("subject"));
        }
        Ok(self.flags().fold(path, |path, flag| place::with(&path, flag, "on")))
    }

    /// What the form's `counted` field holds, if they are what was counted.
    pub(super) fn as_counted(&self) -> String {
        Vec::from_iter(self.subjects.iter().copied().chain(self.flags().map(|it| it as &str)))
            .join(" ")
    }

    fn flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [(self.is_prefix, "prefix"), (self.is_anonymous, "anonymous")];
        flags.into_iter().filter_map(|(is_set, name)| is_set.then_some(name))
    }
}

impl Preview<'_> {
    /// As they were understood, or else as they were typed.
    fn subjects(&self) -> Vec<&str> {
        match &self.effects[..] {
            [] => self.wanted.subjects.clone(),
            effects => effects.iter().map(|(effect, _)| effect.subject.as_str()).collect(),
        }
    }

    fn text(&self) -> String {
        self.subjects().join("\n")
    }

    /// Empty if nothing was counted.
    fn counted(&self) -> String {
        match self.effects.is_empty() {
            true => String::new(),
            false => Wanted { subjects: self.subjects(), ..self.wanted }.as_counted(),
        }
    }

    fn has_new(&self) -> bool {
        self.effects.iter().any(|(_, is_blocked)| !is_blocked)
    }
}
