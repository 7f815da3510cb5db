//! Saying what an action in the console did.

use shorthop_domain::{LinkState, RuleKind};
use shorthop_service::Effect;
use shorthop_service::views::{Link, RuleEffect};

use crate::receipt::Done;
use crate::wording::counted;

pub(super) fn of(done: Done, action: &str, effect: &Effect) -> Done {
    match effect {
        Effect::Nothing => done.warning(format!("Nothing changed: {}.", why_not(action))),
        Effect::Held(links) => done.saying(format!("Disabled {}.", named(links))),
        Effect::Released(links) => released(done, links),
        Effect::Dismissed(reports) => {
            done.saying(format!("Dismissed {}.", counted(*reports, "report")))
        }
        Effect::Reopened(reports) => {
            done.saying(format!("Reopened {}.", counted(*reports, "report")))
        }
        Effect::RulesAdded(RuleKind::Allow, effects) => done.saying(ruled("Allowed", effects)),
        Effect::RulesAdded(RuleKind::Block, effects) => done.saying(ruled("Blocked", effects)),
        Effect::RulesAdded(_, effects) => {
            done.saying(format!("Blocked {} for new links without a key.", subjects(effects)))
        }
        Effect::RulesRemoved(RuleKind::Allow, effects) => {
            done.saying(ruled("No longer allowing", effects))
        }
        Effect::RulesRemoved(_, effects) => done.saying(ruled("Unblocked", effects)),
    }
}

fn why_not(action: &str) -> &'static str {
    match action {
        "disable" => "that was already disabled",
        "enable" => "neither the operator, a report nor a wave holds that link",
        "undelete" => "that link is not deleted",
        "dismiss" => "that was already dismissed",
        "reopen" => "those reports are already open",
        "block" => "that was already blocked",
        "allow" => "that was already allowed",
        "unblock" | "unallow" => "that rule was already removed",
        _ => "all that the action did has been changed since",
    }
}

/// Lifting one hold does not always bring a link back, and the operator must not think it did.
fn released(done: Done, links: &[Link]) -> Done {
    let in_state = |state| {
        let is_in_it = |link: &&Link| link.standing.is_some_and(|standing| standing.state == state);
        Vec::from_iter(links.iter().filter(is_in_it).cloned())
    };
    let (mut sentences, active) = (Vec::new(), in_state(LinkState::Active));
    for (links, start) in [
        (&active, "Enabled"),
        (&in_state(LinkState::Disabled), "Lifted that hold, but another still disables"),
        (&in_state(LinkState::Expired), "Lifted that hold, but an expiry still stops"),
        (&in_state(LinkState::Scheduled), "Lifted that hold, but the start is still to come for"),
    ] {
        sentences.extend((!links.is_empty()).then(|| format!("{start} {}.", named(links))));
    }
    let notice = sentences.join(" ");
    if active.len() == links.len() { done.saying(notice) } else { done.warning(notice) }
}

fn named(links: &[Link]) -> String {
    match links {
        [only] => only.label(),
        _ => counted(links.len() as u64, "link"),
    }
}

fn ruled(verb: &str, effects: &[RuleEffect]) -> String {
    let sum = |of: fn(&RuleEffect) -> u64| effects.iter().map(of).sum::<u64>();
    let consequence = match (sum(|it| it.disabled), sum(|it| it.restored)) {
        (0, 0) => "changed no link".to_owned(),
        (0, restored) => format!("restored {}", counted(restored, "link")),
        (disabled, _) => format!("disabled {}", counted(disabled, "link")),
    };
    format!("{verb} {}, which {consequence}.", subjects(effects))
}

fn subjects(effects: &[RuleEffect]) -> String {
    match effects {
        [only] => only.subject.clone(),
        _ => format!("{} domains or URLs", effects.len()),
    }
}
