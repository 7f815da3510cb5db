//! Promoting a standby that lacks the last commits, and finding out what it lost.

use std::time::Instant;

use shorthop_testkit::Standby;

use super::cluster::Cluster;
use super::ledger::{Deletion, Fate, Link, Rollback, Span};
use super::load::Load;

/// A standby that has all commits from before `silent_since`, and receives no more.
pub(super) struct Failover {
    standby: Standby,
    silent_since: Instant,
}

impl Failover {
    pub(super) fn prepare(cluster: &mut Cluster, load: &Load) -> Self {
        let primary = cluster.database.postgres();
        let standby = Standby::of(primary);
        // Twice, so that the second wait, which already counts as silence, is short.
        standby.catch_up(primary);
        let silent_since = Instant::now();
        load.ledger().rollback = Some(Rollback { from: silent_since, until: None });
        standby.catch_up(primary);
        standby.stop_receiving();
        Self { standby, silent_since }
    }

    /// Crashes the primary and sends every node to the standby. Returns the time that was undone.
    pub(super) fn promote(self, cluster: &mut Cluster, load: &Load) -> Span {
        let primary = cluster.database.postgres();
        primary.stop();
        let undone = Span::since(self.silent_since);
        load.ledger().rollback = Some(Rollback { from: undone.from, until: Some(undone.until) });
        let port = self.standby.port();
        *primary = self.standby.promote();
        cluster.nodes.iter().for_each(|node| node.wire().retarget(port));
        undone
    }
}

/// Looks up each link and deletion that is in doubt. No cache may still have one that was undone.
pub(super) fn settle(cluster: &Cluster, load: &Load) {
    let is_in_doubt = |it: &Link| it.fate == Fate::InDoubt || it.deletion == Deletion::InDoubt;
    // Before the database is read, so that each of them was acknowledged by then.
    let doubted: Vec<usize> = {
        let links = &load.ledger().links;
        (0..links.len()).filter(|at| is_in_doubt(&links[*at])).collect()
    };
    let stored = cluster.stored();
    let mut undone = Vec::new();
    for at in doubted {
        let link = &mut load.ledger().links[at];
        let row = stored.get(&link.code).filter(|row| row.url == link.url);
        if link.fate == Fate::InDoubt {
            link.fate = if row.is_some() { Fate::Kept } else { Fate::Lost };
        }
        let is_disabled = row.is_some_and(|row| row.is_disabled);
        if row.is_none() || (link.deletion == Deletion::InDoubt && !is_disabled) {
            undone.push(link.code.clone());
        }
        if link.deletion == Deletion::InDoubt {
            // Not `NotAsked`, or a client might delete it again while the caches are compared.
            link.deletion = if is_disabled { Deletion::Acknowledged } else { Deletion::Asked };
        }
    }
    let complaints = cluster.disagreements(undone.iter().map(String::as_str), &stored);
    load.ledger().wrongs.extend(complaints.iter().map(|it| format!("after a failover, {it}")));
}
