//! The clients: they create, visit, preview, look up and delete links, and keep the ledger.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard, RwLock};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use shorthop_testkit::{HttpClient, Reply};

use super::cluster::{Cluster, NODES, REDIRECT_NODES};
use super::ledger::{Click, Deletion, Ledger, Link};

/// Each client keeps to one node of each kind, so a node that hangs stalls only half of them.
const CLIENTS: usize = 16;
const API_NODES: usize = NODES - REDIRECT_NODES;
/// Half of all visits go to this many links, which are never deleted.
const HOT_LINKS: usize = 10;

pub(crate) struct Load {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<()>>,
}

struct Shared {
    ledger: Mutex<Ledger>,
    /// Each node's port. A client holds this for the length of an operation.
    ports: RwLock<Vec<u16>>,
    stop: AtomicBool,
}

struct Client {
    shared: Arc<Shared>,
    rng: StdRng,
    bearer: String,
    /// Its redirect node, its API node, and the one that it retries on.
    nodes: [usize; 3],
    ports: [u16; 3],
    short_host: HttpClient,
    apis: [HttpClient; 2],
}

impl Load {
    pub(crate) fn start(cluster: &Cluster, ledger: Ledger, seed: u64, rate: u32) -> Self {
        let ports = RwLock::new(cluster.nodes.iter().map(|node| node.process.port()).collect());
        let shared = Arc::new(Shared { ledger: ledger.into(), ports, stop: false.into() });
        let mut seeds = StdRng::seed_from_u64(seed);
        let start = |index: usize| {
            let api = |turn| REDIRECT_NODES + (index / REDIRECT_NODES + turn) % API_NODES;
            let nodes = [index % REDIRECT_NODES, api(0), api(1)];
            let ports = nodes.map(|node| cluster.nodes[node].process.port());
            let (short_host, apis) = connect(ports);
            let (rng, bearer) = (StdRng::from_rng(&mut seeds), format!("Bearer {}", cluster.key));
            let shared = Arc::clone(&shared);
            let client = Client { shared, rng, bearer, nodes, ports, short_host, apis };
            thread::spawn(move || client.run(Duration::from_secs(CLIENTS as u64) / rate))
        };
        Self { clients: (0..CLIENTS).map(start).collect(), shared }
    }

    /// As a load balancer would: waits for the requests in progress, and sends the rest to `port`.
    pub(crate) fn reroute(&self, node: usize, port: u16) {
        self.shared.ports.write()[node] = port;
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.shared.ledger.lock()
    }

    pub(crate) fn stop(self) -> Ledger {
        self.shared.stop.store(true, Relaxed);
        self.clients.into_iter().for_each(|client| client.join().expect("a client panicked"));
        std::mem::take(&mut self.shared.ledger.lock())
    }
}

impl Client {
    fn run(mut self, pause: Duration) {
        let shared = Arc::clone(&self.shared);
        while !shared.stop.load(Relaxed) {
            let in_progress = shared.ports.read();
            let ports = self.nodes.map(|node| in_progress[node]);
            if std::mem::replace(&mut self.ports, ports) != ports {
                (self.short_host, self.apis) = connect(ports);
            }
            let links = self.ledger().links.len();
            let roll = if links > HOT_LINKS { self.rng.random_range(0..100) } else { 0 };
            let among = match roll {
                ..8 => 0..1,
                8..56 => HOT_LINKS..links,
                _ => 0..HOT_LINKS,
            };
            let link = self.rng.random_range(among);
            match roll {
                ..8 => self.create(),
                8 => self.delete(link),
                9..12 => self.look_up(link),
                12 => self.preview(link),
                _ => self.visit(link),
            }
            drop(in_progress);
            thread::sleep(pause);
        }
    }

    /// A creation that fails is tried once more on the other node, as the API invites.
    fn create(&mut self) {
        let (id, is_owned): (u64, bool) = self.rng.random();
        let url = format!("https://example.com/{id}");
        let alias = (id % 4 == 0).then(|| format!("soak-{id}"));
        let body = json!({ "url": url, "alias": alias }).to_string();
        self.ledger().attempted.insert(url.clone());
        for (api, expected) in [[201, 201], [201, 200]].into_iter().enumerate() {
            let headers = Vec::from_iter(is_owned.then_some(("Authorization", &*self.bearer)));
            let reply = self.apis[api].send("POST", "/v1/links", &headers, body.as_bytes());
            if let Some(reply) = self.judge(&url, reply, &expected, 500) {
                let code = reply.json()["code"].as_str().unwrap_or_default().to_owned();
                return self.ledger().links.push(Link::new(code, url, is_owned));
            }
        }
    }

    fn delete(&mut self, link: usize) {
        let path = match &mut self.ledger().links[link] {
            link @ Link { is_owned: true, deletion: Deletion::NotAsked, .. } => {
                link.deletion = Deletion::Asked;
                format!("/v1/account/links/{}", link.code)
            }
            _ => return,
        };
        let reply = self.apis[0].send("DELETE", &path, &[("Authorization", &self.bearer)], b"");
        if self.judge(&path, reply, &[204], 500).is_some() {
            self.ledger().links[link].deletion = Deletion::Acknowledged;
        }
    }

    fn look_up(&mut self, link: usize) {
        let (code, before) = self.code_and_deletion(link);
        let reply = self.apis[0].try_get(&format!("/v1/links/{code}"));
        let expected: &[u16] = match (before, self.code_and_deletion(link).1) {
            (Deletion::Acknowledged, _) => &[404],
            (_, Deletion::NotAsked) => &[200],
            _ => &[200, 404],
        };
        self.judge(&code, reply, expected, 500);
    }

    fn preview(&mut self, link: usize) {
        let (code, _) = self.code_and_deletion(link);
        let reply = self.short_host.try_get(&format!("/{code}+"));
        let may_be_gone = self.code_and_deletion(link).1 > Deletion::NotAsked;
        self.judge(&code, reply, if may_be_gone { &[200, 410] } else { &[200] }, 503);
    }

    fn visit(&mut self, link: usize) {
        let ((code, _), sent) = (self.code_and_deletion(link), Instant::now());
        let reply = self.short_host.try_get(&format!("/{code}"));
        let click = Click { node: self.nodes[0], sent, answered: Instant::now() };
        if reply.as_ref().is_err_and(|error| error.kind() != ErrorKind::ConnectionRefused) {
            self.ledger().links[link].unanswered += 1;
        }
        let may_be_gone = self.code_and_deletion(link).1 > Deletion::NotAsked;
        let reply = self.judge(&code, reply, if may_be_gone { &[302, 410] } else { &[302] }, 503);
        if let Some(reply) = reply.filter(|reply| reply.status == 302) {
            let mut ledger = self.ledger();
            ledger.links[link].clicks.push(click);
            if reply.header("location") != Some(&ledger.links[link].url) {
                ledger.wrongs.push(format!("{code}: led astray by {reply:?}"));
            }
        }
    }

    /// Returns an `expected` reply. A fault excuses none at all, and the status `outage`.
    fn judge(
        &self,
        subject: &str,
        reply: io::Result<Reply>,
        expected: &[u16],
        outage: u16,
    ) -> Option<Reply> {
        let mut ledger = self.ledger();
        *ledger.replies.entry(reply.as_ref().map_or(0, |reply| reply.status)).or_default() += 1;
        let reply = reply.ok().filter(|reply| reply.status != outage)?;
        if !expected.contains(&reply.status) {
            ledger.wrongs.push(format!("{subject}: expected {expected:?}, got {}", reply.status));
            return None;
        }
        Some(reply)
    }

    fn code_and_deletion(&self, link: usize) -> (String, Deletion) {
        let link = &self.ledger().links[link];
        (link.code.clone(), link.deletion)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.shared.ledger.lock()
    }
}

fn connect([short_host, apis @ ..]: [u16; 3]) -> (HttpClient, [HttpClient; 2]) {
    (HttpClient::new(short_host).like_a_browser(), apis.map(HttpClient::new))
}
