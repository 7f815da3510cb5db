//! The processes under test.

use std::collections::HashMap;
use std::path::Path;
use std::thread;
use std::time::Duration;

use shorthop_testkit::{Postgres, Process, Proxy, Redis, Settings};

use super::audit::Stored;
use super::ledger::Ledger;

/// The nodes are two redirect servers, then two API servers.
pub(crate) const REDIRECT_NODES: usize = 2;
pub(crate) const NODES: usize = 4;

const STORED: &str = "
    SELECT code, url, (id IN (SELECT link_id FROM holds))::int,
        coalesce((SELECT clicks FROM click_totals WHERE link_id = id), 0),
        coalesce((SELECT sum(clicks) FROM click_details WHERE link_id = id), 0)
    FROM links";

pub(crate) struct Cluster {
    pub(crate) nodes: Vec<Node>,
    pub(crate) postgres: Postgres,
    pub(crate) redis: Redis,
    pub(crate) key: String,
    settings: Settings,
}

pub(crate) struct Node {
    pub(crate) process: Process,
    /// This node's own way to the database.
    pub(crate) wire: Proxy,
}

impl Cluster {
    /// The redirect nodes run under the role that the SQL in `grants` makes.
    pub(crate) fn start(binaries: &Path, grants: &str) -> Self {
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
        let operator = settings.clone().set("database-url", postgres.url());
        let key = operator.cli(&["keys", "create", "--name", "soak", "--tier", "team"]);
        postgres.sql(grants);
        let key = key.trim().to_owned();
        let mut cluster = Self { nodes: Vec::new(), postgres, redis, key, settings };
        cluster.nodes = (0..NODES).map(|index| cluster.start_node(index, binaries)).collect();
        cluster
    }

    /// Starts another node in the place of number `index`, and returns that one, still running.
    pub(crate) fn replace(&mut self, index: usize, binaries: &Path) -> Node {
        let node = self.start_node(index, binaries);
        std::mem::replace(&mut self.nodes[index], node)
    }

    fn start_node(&self, index: usize, binaries: &Path) -> Node {
        let wire = Proxy::to(self.postgres.port());
        let role = if index < REDIRECT_NODES { "shorthop_redirect@" } else { "postgres@" };
        let url = wire.reroute(self.postgres.url()).replace("postgres@", role);
        let settings = self.settings.clone().binaries_in(binaries).set("database-url", url);
        Node { process: Process::start(program_of(index), &settings), wire }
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

    pub(crate) fn logs(&self) -> String {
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
    pub(crate) fn stop_in_order(&mut self) -> Option<String> {
        let status = self.process.terminate();
        (!status.success()).then(|| format!("SIGTERM ended a node with {status}"))
    }
}

pub(crate) fn program_of(node: usize) -> &'static str {
    if node < REDIRECT_NODES { "redirect-server" } else { "api-server" }
}
