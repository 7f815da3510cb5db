//! Carrying out a decision of the console, and finding the one that takes back exactly what it did.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shorthop_domain::RuleKind;
use shorthop_storage::{HoldRow, ReportQueue};

use super::Operator;
use super::rules::RuleChange;
use crate::error::Result;
use crate::views::{Link, RuleEffect};

/// An undo is kept in a receipt, which these keep to about a megabyte.
const MAX_HOLDS_TO_UNDO: usize = 5000;
const MAX_REPORTS_TO_UNDO: usize = 100_000;

/// A change to exactly these holds, reports or this rule. The default changes nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Decision(pub(super) Step);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) enum Step {
    #[default]
    Nothing,
    Hold(Vec<HoldRow>),
    Release(Vec<HoldRow>),
    Dismiss(Vec<i64>, Timestamp),
    Reopen(Vec<i64>, Timestamp),
    Rule(RuleChange),
}

/// A decision that has been carried out.
#[derive(Debug)]
pub struct Decided {
    /// What it did.
    pub effect: Effect,
    /// `None` if it did nothing, or too much to be written down.
    pub undo: Option<Decision>,
}

/// What a decision did.
#[derive(Debug)]
pub enum Effect {
    /// All was already so.
    Nothing,
    /// These links gained a hold.
    Held(Vec<Link>),
    /// These links lost a hold. Another may still be on them.
    Released(Vec<Link>),
    /// So many reports were dismissed.
    Dismissed(u64),
    /// So many reports were reopened.
    Reopened(u64),
    /// A rule was added.
    RuleAdded(RuleKind, RuleEffect),
    /// A rule was removed.
    RuleRemoved(RuleKind, RuleEffect),
}

#[doc(hidden)]
impl Operator<'_> {
    /// Changes what is still as the decision expects, and leaves the rest.
    pub async fn carry_out(&self, Decision(step): Decision) -> Result<Decided> {
        let queue = ReportQueue::of(self.shortener.store());
        let (effect, undo) = match step {
            Step::Nothing => (Effect::Nothing, Step::Nothing),
            Step::Hold(rows) => {
                let rows = self.editor().add_rows(rows).await?;
                (Effect::Held(self.links_of(&rows).await?), Step::Release(rows))
            }
            Step::Release(rows) => {
                let rows = self.editor().lift_rows(rows).await?;
                (Effect::Released(self.links_of(&rows).await?), Step::Hold(rows))
            }
            Step::Dismiss(ids, at) => {
                let ids = queue.dismiss(&ids, at).await?;
                (Effect::Dismissed(ids.len() as u64), Step::Reopen(ids, at))
            }
            Step::Reopen(ids, at) => {
                let ids = queue.reopen(&ids, at).await?;
                (Effect::Reopened(ids.len() as u64), Step::Dismiss(ids, at))
            }
            Step::Rule(change) => {
                let done = if change.is_added { Effect::RuleAdded } else { Effect::RuleRemoved };
                let kind = change.kind;
                let (effect, inverse) = self.change_rule(change).await?;
                (done(kind, effect), inverse.map_or(Step::Nothing, Step::Rule))
            }
        };
        let (is_empty, fits) = match &undo {
            Step::Nothing => (true, false),
            Step::Hold(rows) | Step::Release(rows) => {
                (rows.is_empty(), rows.len() <= MAX_HOLDS_TO_UNDO)
            }
            Step::Dismiss(ids, _) | Step::Reopen(ids, _) => {
                (ids.is_empty(), ids.len() <= MAX_REPORTS_TO_UNDO)
            }
            Step::Rule(change) => (false, change.holds.len() <= MAX_HOLDS_TO_UNDO),
        };
        Ok(match is_empty {
            true => Decided { effect: Effect::Nothing, undo: None },
            false => Decided { effect, undo: fits.then_some(Decision(undo)) },
        })
    }

    async fn links_of(&self, rows: &[HoldRow]) -> Result<Vec<Link>> {
        let mut ids = Vec::from_iter(rows.iter().map(|row| row.link));
        ids.sort_unstable();
        ids.dedup();
        self.with_owners(self.shortener.store().links(&ids).await?).await
    }
}
