//! What the clients were told, written down by the clients themselves.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

#[derive(Default)]
pub(crate) struct Ledger {
    /// Every destination that was sent, whatever came of it.
    pub(crate) attempted: HashSet<String>,
    /// The links that were acknowledged.
    pub(crate) links: Vec<Link>,
    /// When each redirect node was killed.
    pub(crate) kills: Vec<(usize, Instant)>,
    /// Replies by status, where 0 stands for none.
    pub(crate) replies: BTreeMap<u16, u64>,
    /// Replies and exits that no fault excuses.
    pub(crate) wrongs: Vec<String>,
}

pub(crate) struct Link {
    pub(crate) code: String,
    pub(crate) url: String,
    pub(crate) is_owned: bool,
    pub(crate) deletion: Deletion,
    pub(crate) clicks: Vec<Click>,
    /// Visits that may have reached a server, and got no reply.
    pub(crate) unanswered: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Deletion {
    NotAsked,
    Asked,
    Acknowledged,
}

/// A visit that was answered with a redirect.
pub(crate) struct Click {
    pub(crate) node: usize,
    pub(crate) sent: Instant,
    pub(crate) answered: Instant,
}

impl Link {
    pub(crate) fn new(code: String, url: String, is_owned: bool) -> Self {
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
