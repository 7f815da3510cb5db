//! A link's history, and the words for it in the commands and the console.

use jiff::Timestamp;
use serde::Serialize;
use shorthop_domain::{Action, Actor, Cause};

use super::LinkDetail;

/// An entry in a link's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the domain's types explain the fields")]
pub struct Event {
    pub at: Timestamp,
    pub action: Action,
    pub cause: Cause,
    /// The host concerned, or the values of an edit. It may be empty.
    pub detail: String,
    /// Who did it; `None` for a background job, and for older entries.
    #[doc(hidden)]
    pub actor: Option<Actor>,
}

#[doc(hidden)]
impl LinkDetail {
    /// The causes that hold it, such as `a block and its owner`.
    pub fn holders(&self) -> String {
        Vec::from_iter(self.held_by.iter().map(|&cause| name(cause))).join(" and ")
    }

    /// What happened and who did it, such as `edited by the operator`.
    pub fn describe(&self, event: &Event) -> String {
        let what = match event.action {
            Action::Held => "disabled".to_owned(),
            other => other.as_str().replace('_', " "),
        };
        let cause = name(event.cause);
        let who = match &event.actor {
            // Only the operator or a job lifts a hold, whatever its cause was.
            None if event.action == Action::Released && event.cause != Cause::Operator => {
                return format!("{what} from a hold by {cause}");
            }
            None => return format!("{what} by {cause}"),
            Some(Actor::Operator) => "the operator".to_owned(),
            Some(Actor::Admin(account)) => format!("the operator ({account})"),
            Some(Actor::Owner(account)) if self.owner.as_ref() == Some(account) => cause.to_owned(),
            Some(Actor::Owner(account)) => format!("its former owner ({account})"),
        };
        let is_own_cause =
            event.cause == Cause::Operator || matches!(event.actor, Some(Actor::Owner(_)));
        match event.action {
            _ if is_own_cause => format!("{what} by {who}"),
            Action::Released => format!("{what} by {who} from a hold by {cause}"),
            _ if matches!(event.cause, Cause::Owner | Cause::Report) => {
                format!("{what} by {who}, who put back a hold by {cause}")
            }
            _ => format!("{what} by {cause} that {who} applied"),
        }
    }
}

fn name(cause: Cause) -> &'static str {
    match cause {
        Cause::Operator => "the operator",
        Cause::Block => "a block",
        Cause::Feed => "a feed",
        Cause::Report => "a report's check",
        Cause::Owner => "its owner",
        other => other.as_str(),
    }
}
