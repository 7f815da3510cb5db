//! The processes under test.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, thread};

use shorthop_testkit::{
    Certificates, HttpClient, Port, Process, Proxy, Redis, Settings, TlsConnector, eventually,
};

use super::audit::Stored;
use super::clocks::Clocks;
use super::database::Database;
use super::greedy;
use super::ledger::{CHANGE_ARRIVES, Ledger};
use super::load::REFERRER_DOMAIN;
use super::variant::{CAP, Variant};

/// The nodes are two redirect servers, then two API servers. The second of each speaks HTTPS.
pub(crate) const REDIRECT_NODES: usize = 2;
pub(crate) const NODES: usize = 4;

/// With the signal ignored, a write past the limit on a file's size just fails.
const IGNORING_SIGXFSZ: [&str; 4] = ["sh", "-c", r#"trap "" XFSZ; exec "$@""#, "sh"];

pub(crate) struct Cluster {
    pub(crate) nodes: Vec<Node>,
    pub(crate) database: Database,
    pub(crate) key: String,
    pub(super) redis: Redis,
    pub(super) clocks: Option<Clocks>,
    pub(super) certificates: Certificates,
    /// For commands.
    pub(super) operator: Settings,
}

pub(crate) struct Node {
    pub(crate) process: Process,
    /// This node's own way to PostgreSQL.
    wire: Option<Proxy>,
    tls: Option<TlsConnector>,
}

/// How to reach a node.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(super) port: u16,
    tls: Option<TlsConnector>,
}

impl Cluster {
    /// On PostgreSQL the redirect nodes run under the role that the SQL in `grants` makes. The limits
    /// leave room for `rate` honest operations a second.
    pub(crate) fn start(
        binaries: &Path,
        database: Database,
        grants: &str,
        rate: u32,
        clocks: Option<Clocks>,
    ) -> Self {
        let redis = Redis::start();
        let mut operator = Settings::new()
            .binaries_in(binaries)
            .set("database-url", database.url())
            .set("redis-url", redis.url())
            // The only link that is ever reported is on a port that no check connects to.
            .set("check-reports", "on")
            // Only the soak adds webhooks, and only in a namespace that has no way out.
            .set("send-webhooks", "on")
            // Over three times what the honest clients need, and less than the greedy one tries.
            .set("lookups-per-minute", (6 * rate).max(600).to_string());
        for limit in [
            "links-per-minute",
            "links-per-day",
            "key-links-per-minute",
            "team-links-per-month",
            "reports-per-hour",
        ] {
            operator = operator.set(limit, "1000000000");
        }
        let key = operator.cli(&["keys", "create", "--name", "soak", "--tier", "team"]);
        if let Database::Postgres(server) = &database {
            server.sql(grants);
        }
        let key = key.trim().to_owned();
        let (nodes, certificates) = (Vec::new(), Certificates::new(&["localhost"]));
        let mut cluster = Self { nodes, database, key, redis, clocks, certificates, operator };
        for index in 0..NODES {
            let node = cluster.start_node(index, binaries);
            cluster.nodes.push(node);
        }
        cluster
    }

    /// Starts another node in the place of number `index`, and returns that one, still running.
    pub(crate) fn replace(&mut self, index: usize, binaries: &Path) -> Node {
        let node = self.start_node(index, binaries);
        std::mem::replace(&mut self.nodes[index], node)
    }

    /// Starts node number `index` again, without waiting for it.
    pub(super) fn respawn(&mut self, index: usize) {
        self.nodes[index].process.respawn();
        self.clocks.iter_mut().for_each(|it| it.users.push(self.nodes[index].process.pid()));
    }

    fn start_node(&mut self, index: usize, binaries: &Path) -> Node {
        let mut settings = self.operator.clone().binaries_in(binaries);
        if let Some(clocks) = &self.clocks {
            settings = clocks.attach(index, settings);
        }
        let tls = speaks_https(index).then(|| TlsConnector::new(&self.certificates, "http/1.1"));
        if tls.is_some() {
            let (cert, key) = (self.certificates.cert_path(), self.certificates.key_path());
            settings = settings.set("tls-cert", cert).set("tls-key", key);
        }
        let (settings, wire) = match &self.database {
            Database::Sqlite(_) => (settings.prefix(&IGNORING_SIGXFSZ), None),
            Database::Postgres(server) => {
                let wire = Proxy::to(server.port());
                let role = if index < REDIRECT_NODES { "shorthop_redirect@" } else { "postgres@" };
                let url = wire.reroute(server.url()).replace("postgres@", role);
                (settings.set("database-url", url), Some(wire))
            }
        };
        // The same on every node, or a message would differ by the one that sends it.
        let (settings, port) = (settings.set("short-base", "http://localhost"), Port::reserve());
        let settings = settings.set("status-probe-url", format!("http://{}", port.address()));
        let node = Node { process: Process::spawn(program_of(index), &settings, port), wire, tls };
        self.clocks.iter_mut().for_each(|it| it.users.push(node.process.pid()));
        eventually("a new node to be ready", || node.is_ready());
        node
    }

    /// Checks that the caches agree with the database, stops the nodes, and reads every link.
    pub(super) fn inspect_and_stop(&mut self, ledger: &mut Ledger) -> HashMap<String, Stored> {
        thread::sleep(CHANGE_ARRIVES);
        let stored = self.stored();
        let codes = stored.keys().map(String::as_str);
        ledger.wrongs.extend(self.disagreements(codes, &stored));
        self.note_memory(ledger);
        ledger.wrongs.extend(self.nodes.iter_mut().filter_map(Node::stop_in_order));
        self.stored()
    }

    /// Where a redirect node answers for one of `codes` otherwise than `stored` says.
    pub(super) fn disagreements<'a>(
        &self,
        codes: impl Iterator<Item = &'a str> + Clone,
        stored: &HashMap<String, Stored>,
    ) -> Vec<String> {
        let mut complaints = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().take(REDIRECT_NODES) {
            let mut client = node.endpoint().client();
            for code in codes.clone() {
                let variant = Variant::of(code);
                let reply = client.send("HEAD", &format!("/{code}"), &[variant.host()], b"");
                let seen = reply.as_ref().map(|it| (it.status, it.header("location")));
                let expected = match stored.get(code) {
                    None => (404, None),
                    Some(row) if row.is_disabled => (410, None),
                    Some(row) if variant == Variant::Capped && row.clicks >= CAP => (410, None),
                    Some(row) => (302, Some(&*row.url)),
                };
                if !seen.is_ok_and(|seen| seen == expected) {
                    complaints
                        .push(format!("{code}: node {index} says {seen:?}, not {expected:?}"));
                }
            }
        }
        complaints
    }

    /// Every link but the greedy client's, by code.
    pub(super) fn stored(&self) -> HashMap<String, Stored> {
        let detail = "SELECT coalesce(sum(clicks), 0) FROM click_details WHERE link_id = l.id";
        let query = format!(
            "SELECT code, url, (SELECT count(*) FROM holds WHERE link_id = l.id),
                coalesce((SELECT clicks FROM click_totals WHERE link_id = l.id), 0),
                ({detail}),
                ({detail} AND referrer LIKE '%.%' AND referrer <> lower(code) || '.{REFERRER_DOMAIN}')
            FROM links l WHERE url NOT LIKE '{}%'",
            greedy::SITE
        );
        let link = |row: Vec<String>| {
            let [holds, clicks, detailed, foreign] =
                [2, 3, 4, 5].map(|at| row[at].parse::<u64>().expect("the query selects counts"));
            let url = row[1].clone();
            (row[0].clone(), Stored { url, is_disabled: holds > 0, clicks, detailed, foreign })
        };
        self.database.sql(&query).into_iter().map(link).collect()
    }

    /// Records the most memory that each node has had. All must be running.
    pub(super) fn note_memory(&self, ledger: &mut Ledger) {
        for (node, peak) in self.nodes.iter().zip(&mut ledger.peak_megabytes) {
            let status = fs::read_to_string(format!("/proc/{}/status", node.process.pid()));
            let status = status.expect("cannot read a node's memory");
            let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            // A node that has died has no such line, and is complained of elsewhere.
            let kilobytes = line.and_then(|it| it.split_whitespace().next()?.parse::<u64>().ok());
            *peak = (*peak).max(kilobytes.unwrap_or(0) / 1024);
        }
    }

    pub(super) fn logs(&self) -> String {
        let log =
            |(index, node): (usize, &Node)| format!("--- node {index}\n{}", node.process.log());
        self.nodes.iter().enumerate().map(log).collect()
    }
}

impl Node {
    /// Sends SIGTERM. Returns a complaint unless the exit is clean.
    pub(crate) fn stop_in_order(&mut self) -> Option<String> {
        let status = self.process.terminate();
        (!status.success()).then(|| format!("SIGTERM ended a node with {status}"))
    }

    pub(crate) fn endpoint(&self) -> Endpoint {
        Endpoint { port: self.process.port(), tls: self.tls.clone() }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.endpoint().client().try_get("/-/ready").is_ok_and(|reply| reply.status == 200)
    }

    pub(super) fn wire(&self) -> &Proxy {
        self.wire.as_ref().expect("this needs PostgreSQL")
    }
}

impl Endpoint {
    pub(super) fn client(&self) -> HttpClient {
        self.tls.clone().into_iter().fold(HttpClient::new(self.port), HttpClient::with_tls)
    }
}

/// Only these have HTTP/2.
pub(super) fn speaks_https(node: usize) -> bool {
    node % 2 == 1
}

pub(crate) fn program_of(node: usize) -> &'static str {
    if node < REDIRECT_NODES { "redirect-server" } else { "api-server" }
}
