//! What the console's buttons do, and how each is undone.

use http::Method;
use shorthop_domain::{LinkState, RuleKind};
use shorthop_service::views::{LinkDetail, RuleEffect};
use shorthop_service::{Error, ErrorCode, Operator, Refusal};

use crate::problem::Problem;
use crate::request::PageRequest;
use crate::wording::counted;

/// What an action did.
pub(super) struct Done {
    pub(super) message: String,
    /// The action and the target that take it back.
    pub(super) undo: Option<(&'static str, String)>,
}

/// Carries out the action that was posted, if one was. A page calls this before it reads anything.
pub(super) async fn perform<'a>(
    req: &'a PageRequest<'_>,
) -> Result<(Operator<'a>, Option<Done>), Problem> {
    let operator = req.shortener().operator(&req.caller)?;
    if req.head.method != Method::POST {
        return Ok((operator, None));
    }
    let done = act(operator, req.form.get("action"), req.form.get("target")).await;
    Ok((operator, req.attempt(done)))
}

async fn act(operator: Operator<'_>, action: &str, target: &str) -> Result<Done, Error> {
    use RuleKind::{Allow, Block};
    let report = || target.parse().map_err(|_| unusable("That is not the number of a report."));
    Ok(match action {
        "disable" => link_changed(operator.disable(target).await?, "Disabled", Some("enable")),
        "enable" => enable(operator, target).await?,
        "undelete" => link_freed(operator.undelete(target).await?, None),
        "dismiss" => moved(operator.dismiss(report()?).await?, "Dismissed", "reopen", target),
        "reopen" => moved(operator.reopen(report()?).await?, "Reopened", "dismiss", target),
        "block" => ruled(operator.add_rule(Block, target).await?, "Blocked", "unblock"),
        "unblock" => ruled(operator.remove_rule(Block, target).await?, "Unblocked", "block"),
        "allow" => ruled(operator.add_rule(Allow, target).await?, "Allowed", "unallow"),
        "unallow" => {
            ruled(operator.remove_rule(Allow, target).await?, "No longer allowing", "allow")
        }
        _ => return Err(unusable("The console has no such action.").into()),
    })
}

/// Where there is no hold to lift, an undo would add one.
async fn enable(operator: Operator<'_>, link: &str) -> Result<Done, Error> {
    let (before, after) = (operator.link(link).await?.held_by, operator.enable(link).await?);
    if after.held_by != before {
        return Ok(link_freed(after, Some("disable")));
    }
    let verb = if before.is_empty() {
        "Nothing changed: no hold is on"
    } else {
        "Nothing changed: a block, a feed or its owner disabled"
    };
    Ok(link_changed(after, verb, None))
}

fn link_changed(detail: LinkDetail, verb: &str, undo: Option<&'static str>) -> Done {
    let code = detail.link.code;
    Done { message: format!("{verb} /{code}."), undo: undo.map(|undo| (undo, code)) }
}

/// Lifting one hold does not always bring a link back, and the operator must not think it did.
fn link_freed(detail: LinkDetail, undo: Option<&'static str>) -> Done {
    let verb = match detail.link.standing.map(|standing| standing.state) {
        Some(LinkState::Disabled) => "Lifted that hold, but another still disables",
        Some(LinkState::Expired) => "Lifted that hold, but its expiry still stops",
        _ => "Enabled",
    };
    link_changed(detail, verb, undo)
}

fn moved(reports: u64, verb: &str, undo: &'static str, id: &str) -> Done {
    let message = format!("{verb} {}.", counted(reports, "report"));
    Done { message, undo: Some((undo, id.to_owned())) }
}

fn ruled(effect: RuleEffect, verb: &str, undo: &'static str) -> Done {
    let consequence = match (effect.disabled, effect.restored) {
        (0, 0) => "changed no link".to_owned(),
        (disabled, 0) => format!("disabled {}", counted(disabled, "link")),
        (0, restored) => format!("restored {}", counted(restored, "link")),
        (disabled, restored) => {
            format!("disabled {} and restored {restored}", counted(disabled, "link"))
        }
    };
    let message = format!("{verb} {}, which {consequence}.", effect.subject);
    Done { message, undo: Some((undo, effect.subject)) }
}

fn unusable(message: &'static str) -> Refusal {
    Refusal::new(ErrorCode::InvalidParameter, message)
}
