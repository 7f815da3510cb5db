//! What the console's buttons do.

use std::collections::BTreeSet;

use shorthop_domain::Cause;
use shorthop_domain::RuleKind::Allow;
use shorthop_service::{Decision, Effect, Operator, QueuePage};

use super::block::{self, Wanted};
use super::{notices, overview};
use crate::forms::receipts;
use crate::place;
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::PageRequest;

pub(crate) async fn perform(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (operator, action) = (req.shortener().operator(&req.caller)?, req.form.get("action"));
    let done = Done::to(if req.form.find("counted").is_some() {
        block::back(req).to_owned()
    } else {
        req.here()
    });
    match (action, req.form.find("target")) {
        ("count", _) => {
            let path = Wanted::in_fields(&req.form).path()?;
            Ok(Done::to(place::with(&path, "back", block::back(req))))
        }
        ("hold" | "release", _) => overview::set_held(req, operator, action == "hold").await,
        ("note", Some(link)) => {
            operator.note(link, req.form.get("note")).await?;
            Ok(done.saying("The note was added."))
        }
        ("undo", _) => {
            let gone =
                "This can no longer be undone here: it has been already, or it is a day old.";
            let decision = req.result().ok_or_else(|| Problem::invalid(gone))?;
            let effect = operator.carry_out(decision).await?.effect;
            if !matches!(effect, Effect::Nothing) {
                receipts::mark_undone(req).await?;
            }
            Ok(notices::of(done, action, &effect))
        }
        // A report's id stands for all on its link, as in the commands.
        ("dismiss", Some(id)) => {
            Ok(notices::of(done, action, &Effect::Dismissed(operator.dismiss(number(id)?).await?)))
        }
        ("reopen", Some(id)) => {
            Ok(notices::of(done, action, &Effect::Reopened(operator.reopen(number(id)?).await?)))
        }
        _ => {
            let decided = operator.carry_out(plan(req, operator).await?).await?;
            Ok(notices::of(done, action, &decided.effect).with_undo(decided.undo))
        }
    }
}

async fn plan(req: &PageRequest<'_>, operator: Operator<'_>) -> Result<Decision, Problem> {
    let (form, seen) = (&req.form, req.form.find("shown"));
    let target = form.find("target").unwrap_or_else(|| form.get("subject"));
    let wanted = Wanted::in_fields(form);
    Ok(match form.get("action") {
        "disable" if target.is_empty() => operator.to_disable_reported(&entries(req)?).await?,
        "disable" => operator.to_disable(target, seen).await?,
        "enable" => operator.to_release(target, &Operator::LIFTED_BY_ENABLING, seen).await?,
        "undelete" => operator.to_release(target, &[Cause::Owner], seen).await?,
        "dismiss" => operator.to_dismiss(&entries(req)?).await?,
        "reopen" => operator.to_reopen(number(form.get("entry"))?).await?,
        "block" if form.find("counted").is_some_and(|counted| counted != wanted.as_counted()) => {
            let message = "Nothing was blocked, because you changed this after it was counted.";
            return Err(Problem::invalid(message).on("subject"));
        }
        "block" => operator.to_add_rules(wanted.form(), &wanted.subjects)?,
        "allow" => operator.to_add_rules(Allow.into(), &wanted.subjects)?,
        "unblock" => operator.to_remove_rule(wanted.form(), target, seen).await?,
        "unallow" => operator.to_remove_rule(Allow.into(), target, seen).await?,
        _ => return Err(Problem::no_such_action()),
    })
}

/// The entries of the queue that were pressed or ticked. One field may name several.
fn entries(req: &PageRequest<'_>) -> Result<Vec<i64>, Problem> {
    let ids = req.form.all("entry").flat_map(str::split_whitespace).map(number);
    let ids = ids.collect::<Result<BTreeSet<i64>, _>>()?;
    match ids.len() {
        0 => Err(Problem::invalid("Tick at least one entry first.")),
        1..=QueuePage::LENGTH => Ok(Vec::from_iter(ids)),
        _ => Err(Problem::invalid(format!(
            "One action takes at most {} entries.",
            QueuePage::LENGTH
        ))),
    }
}

fn number(text: &str) -> Result<i64, Problem> {
    text.parse().map_err(|_| Problem::invalid("That is not the number of a report."))
}
