//! The processes under test.

use std::collections::HashMap;
use std::path::Path;
use std::thread;
use std::time::Duration;

use shorthop_testkit::{Postgres, Process, Proxy, Redis, Settings};

use super::audit::Stored;
use super::ledger::Ledger;

/// The nodes are two redirect servers, then two API servers.
pub(super) const REDIRECT_NODES: usize = 2;
pub(super) const NODES: usize = 4;

const STORED: &str = "
    SELECT code, url, (id IN (SELECT link_id FROM holds))::int,
        coalesce((SELECT clicks FROM click_totals WHERE link_id = id), 0),
        coalesce((SELECT sum(clicks) FROM click_details WHERE link_id = id), 0)
    FROM links";

pub(super) struct Cluster {
    pub(super) nodes: Vec<Node>,
    pub(super) postgres: Postgres,
    pub(super) redis: Redis,
    pub(super) key: String,
}

pub(super) struct Node {
    pub(super) process: Process,
    /// This node's own way to the database.
    pub(super) wire: Proxy,
}

impl Cluster {
    pub(super) fn start(binaries: &Path) -> Self {
        let (postgres, redis) = (Postgres::start(), Redis::start());
        let mut settings = Settings::new().binaries_in(binaries).set("redis-url", redis.url());
        // Limits stay on, so that requests go through Redis, but out of reach.
        for limit in [
            "links-per-minute",
            "links-per-day",
            "lookups-per-minute",
            "key-links-per-minute",
            "team-links-per-month",
        ] {
            settings = settings.set(limit, "1000000000");
        }
        let start = |index| {
            let wire = Proxy::to(postgres.port());
            let binary = if index < REDIRECT_NODES { "redirect-server" } else { "api-server" };
            let settings = settings.clone().set("database-url", wire.reroute(postgres.url()));
            Node { process: Process::start(binary, &settings), wire }
        };
        let nodes: Vec<Node> = (0..NODES).map(start).collect();
        let key = nodes[0].process.cli(&["keys", "create", "--name", "soak", "--tier", "team"]);
        Self { nodes, postgres, redis, key: key.trim().to_owned() }
    }

    /// Checks that the caches agree with the database, stops the nodes, and reads every link.
    pub(super) fn inspect_and_stop(&mut self, ledger: &mut Ledger) -> HashMap<String, Stored> {
        // Twice the time in which a change must reach every node.
        thread::sleep(Duration::from_secs(2));
        let stored = self.stored();
        for (index, node) in self.nodes.iter().enumerate().take(REDIRECT_NODES) {
            let mut client = node.process.client();
            for (code, row) in &stored {
                let reply = client.send("HEAD", &format!("/{code}"), &[], b"");
                let seen = reply.as_ref().ok().map(|it| (it.status, it.header("location")));
                let expected = if row.is_disabled { (410, None) } else { (302, Some(&*row.url)) };
                if seen != Some(expected) {
                    ledger.wrongs.push(format!("{code}: node {index} ends with {reply:?}"));
                }
            }
        }
        ledger.wrongs.extend(self.nodes.iter_mut().filter_map(Node::stop_in_order));
        self.stored()
    }

    pub(super) fn logs(&self) -> String {
        let log =
            |(index, node): (usize, &Node)| format!("--- node {index}\n{}", node.process.log());
        self.nodes.iter().enumerate().map(log).collect()
    }

    fn stored(&self) -> HashMap<String, Stored> {
        let link = |row: Vec<String>| {
            let number = |at: usize| row[at].parse::<u64>().expect("the query selects counts");
            let (is_disabled, clicks, detailed) = (number(2) == 1, number(3), number(4));
            (row[0].clone(), Stored { url: row[1].clone(), is_disabled, clicks, detailed })
        };
        self.postgres.sql(STORED).into_iter().map(link).collect()
    }
}

impl Node {
    /// Sends SIGTERM. Returns a complaint unless the exit is clean.
    pub(super) fn stop_in_order(&mut self) -> Option<String> {
        let status = self.process.terminate();
        (!status.success()).then(|| format!("SIGTERM ended a node with {status}"))
    }
}
