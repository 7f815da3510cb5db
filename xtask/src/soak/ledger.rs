//! What the honest clients were told, written down by themselves, and what the faults excuse.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use super::cluster::NODES;

/// Twice the time in which a change must reach every node.
pub(super) const CHANGE_ARRIVES: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Ledger {
    /// Every destination that was sent, whatever came of it.
    pub(crate) attempted: HashSet<String>,
    /// The links that were acknowledged.
    pub(crate) links: Vec<Link>,
    /// Replies by status, where 0 stands for none.
    pub(super) replies: BTreeMap<u16, u64>,
    /// What only an outage excuses.
    pub(super) failures: Vec<Failure>,
    /// What nothing excuses.
    pub(crate) wrongs: Vec<String>,
    pub(super) outages: Vec<Excuse>,
    /// The times whose clicks may be lost.
    pub(super) losses: Vec<Excuse>,
    /// The latest time whose commits a failover may undo.
    pub(super) rollback: Option<Rollback>,
    /// The most resident memory of each node.
    pub(super) peak_megabytes: [u64; NODES],
    /// When the clients began and ended.
    pub(super) run: Option<Span>,
}

pub(crate) struct Link {
    pub(super) code: String,
    pub(super) url: String,
    pub(super) is_owned: bool,
    pub(super) fate: Fate,
    pub(super) deletion: Deletion,
    /// The visits that were answered with a redirect, and by which node.
    pub(super) clicks: Vec<(usize, Span)>,
    /// Visits that may have reached a server, and got no reply.
    pub(super) unanswered: u64,
    /// Whether a visitor was told that its cap is reached.
    pub(super) was_used_up: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    /// It was acknowledged while the standby received nothing.
    InDoubt,
    /// It was in doubt, and the promoted standby lacks it.
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Deletion {
    NotAsked,
    Asked,
    /// It was acknowledged while the standby received nothing.
    InDoubt,
    Acknowledged,
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) from: Instant,
    pub(super) until: Instant,
}

pub(super) struct Failure {
    pub(super) node: usize,
    pub(super) is_write: bool,
    pub(super) span: Span,
    pub(super) what: String,
}

#[derive(Clone, Copy)]
pub(super) struct Excuse {
    pub(super) reach: Reach,
    pub(super) span: Span,
}

/// What a fault can make fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Node(usize),
    Writes,
    Everything,
}

#[derive(Clone, Copy)]
pub(super) struct Rollback {
    pub(super) from: Instant,
    /// When the old primary stopped, once it has.
    pub(super) until: Option<Instant>,
}

impl Ledger {
    /// Whether a write that was sent and acknowledged within `span` may be undone by a failover.
    pub(super) fn is_in_doubt(&self, span: Span) -> bool {
        self.rollback.is_some_and(|Rollback { from, until }| {
            from <= span.until && until.is_none_or(|until| span.from <= until)
        })
    }
}

impl Link {
    pub(crate) fn new(code: String, url: String, is_owned: bool) -> Self {
        let (fate, deletion) = (Fate::Kept, Deletion::NotAsked);
        Self {
            code,
            url,
            is_owned,
            fate,
            deletion,
            clicks: Vec::new(),
            unanswered: 0,
            was_used_up: false,
        }
    }
}

impl Span {
    pub(super) fn since(from: Instant) -> Self {
        Self { from, until: Instant::now() }
    }
}

impl Excuse {
    pub(super) fn covers(&self, node: usize, is_write: bool, span: Span) -> bool {
        self.reach.covers(node, is_write)
            && self.span.from <= span.until
            && span.from <= self.span.until
    }
}

impl Reach {
    pub(super) fn covers(self, node: usize, is_write: bool) -> bool {
        match self {
            Self::Node(reached) => reached == node,
            Self::Writes => is_write,
            Self::Everything => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_that_overlaps_the_standbys_silence_is_in_doubt() {
        let start = Instant::now();
        let at = |second| start + Duration::from_secs(second);
        let doubts = |until: Option<u64>| {
            let rollback = Some(Rollback { from: at(5), until: until.map(at) });
            let ledger = Ledger { rollback, ..Ledger::default() };
            [(3, 4), (4, 5), (7, 9), (8, 9)]
                .map(|(from, until)| ledger.is_in_doubt(Span { from: at(from), until: at(until) }))
        };
        assert_eq!(doubts(None), [false, true, true, true]);
        assert_eq!(doubts(Some(7)), [false, true, true, false]);
    }
}
