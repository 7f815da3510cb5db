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

/// A change to exactly these holds, reports or rules. The default changes nothing.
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
    Rules(Vec<RuleChange>),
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
    /// Rules of one kind were added.
    RulesAdded(RuleKind, Vec<RuleEffect>),
    /// Rules of one kind were removed.
    RulesRemoved(RuleKind, Vec<RuleEffect>),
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
            Step::Rules(changes) => self.change_rules(changes).await?,
        };
        let (is_empty, fits) = match &undo {
            Step::Nothing => (true, false),
            Step::Hold(rows) | Step::Release(rows) => {
                (rows.is_empty(), rows.len() <= MAX_HOLDS_TO_UNDO)
            }
            Step::Dismiss(ids, _) | Step::Reopen(ids, _) => {
                (ids.is_empty(), ids.len() <= MAX_REPORTS_TO_UNDO)
            }
            Step::Rules(changes) => {
                let holds: usize = changes.iter().map(|change| change.holds.len()).sum();
                (changes.is_empty(), holds <= MAX_HOLDS_TO_UNDO)
            }
        };
        Ok(match is_empty {
            true => Decided { effect: Effect::Nothing, undo: None },
            false => Decided { effect, undo: fits.then_some(Decision(undo)) },
        })
    }

    async fn change_rules(&self, changes: Vec<RuleChange>) -> Result<(Effect, Step)> {
        let Some(first) = changes.first() else { return Ok((Effect::Nothing, Step::Nothing)) };
        let done = if first.is_added { Effect::RulesAdded } else { Effect::RulesRemoved };
        let (kind, mut effects, mut inverses) = (first.form.kind, Vec::new(), Vec::new());
        for change in changes {
            if let (effect, Some(inverse)) = self.change_rule(change).await? {
                effects.push(effect);
                inverses.push(inverse);
            }
        }
        Ok((done(kind, effects), Step::Rules(inverses)))
    }

    async fn links_of(&self, rows: &[HoldRow]) -> Result<Vec<Link>> {
        let mut ids = Vec::from_iter(rows.iter().map(|row| row.link));
        ids.sort_unstable();
        ids.dedup();
        self.with_owners(self.shortener.store().links(&ids).await?).await
    }
}
