//! What the clients were told, written down by the clients themselves.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

#[derive(Default)]
pub(super) struct Ledger {
    /// Every destination that was sent, whatever came of it.
    pub(super) attempted: HashSet<String>,
    /// The links that were acknowledged.
    pub(super) links: Vec<Link>,
    /// When each redirect node was killed.
    pub(super) kills: Vec<(usize, Instant)>,
    /// Replies by status, where 0 stands for none.
    pub(super) replies: BTreeMap<u16, u64>,
    /// Replies and exits that no fault excuses.
    pub(super) wrongs: Vec<String>,
}

pub(super) struct Link {
    pub(super) code: String,
    pub(super) url: String,
    pub(super) is_owned: bool,
    pub(super) deletion: Deletion,
    pub(super) clicks: Vec<Click>,
    /// Visits that may have reached a server, and got no reply.
    pub(super) unanswered: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Deletion {
    NotAsked,
    Asked,
    Acknowledged,
}

/// A visit that was answered with a redirect.
pub(super) struct Click {
    pub(super) node: usize,
    pub(super) sent: Instant,
    pub(super) answered: Instant,
}

impl Link {
    pub(super) fn new(code: String, url: String, is_owned: bool) -> Self {
        Self {
            code,
            url,
            is_owned,
            deletion: Deletion::NotAsked,
            clicks: Vec::new(),
            unanswered: 0,
        }
    }
}
