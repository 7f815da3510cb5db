//! The honest clients: they create, visit, preview, look up and delete links, and keep the ledger.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard, RwLock};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use shorthop_testkit::{HttpClient, Reply};

use super::cluster::{Cluster, Endpoint, NODES, Node, REDIRECT_NODES};
use super::ledger::{CHANGE_ARRIVES, Deletion, Failure, Fate, Ledger, Link, Span};
use super::variant::{LANGUAGE, Variant};

/// Each client keeps to one node of each kind, so a node that hangs stalls only half of them.
const CLIENTS: usize = 16;
const API_NODES: usize = NODES - REDIRECT_NODES;
/// Half of all visits go to this many links, which are never deleted.
const HOT_LINKS: usize = 10;
/// A tenth go to this many of the newest, which a failover loses while their clicks are pending.
const NEW_LINKS: usize = 50;

/// Visits to a link come from its own name under this, so that a misplaced click is recognised.
pub(super) const REFERRER_DOMAIN: &str = "example.org";

pub(crate) struct Load {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<()>>,
    began: Instant,
}

struct Shared {
    ledger: Mutex<Ledger>,
    /// Where each node is. A client holds this for the length of an operation.
    endpoints: RwLock<Vec<Endpoint>>,
    variants: &'static [Variant],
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
    /// The links that it has deleted and will visit again, and when each was acknowledged.
    deleted: VecDeque<(usize, Instant)>,
}

/// One request, and what came of it.
struct Exchange {
    node: usize,
    is_write: bool,
    span: Span,
    reply: io::Result<Reply>,
}

impl Load {
    /// The links that have an owner are of these `variants`.
    pub(crate) fn start(
        cluster: &Cluster,
        ledger: Ledger,
        variants: &'static [Variant],
        seed: u64,
        rate: u32,
    ) -> Self {
        let endpoints = RwLock::new(cluster.nodes.iter().map(Node::endpoint).collect());
        let shared =
            Arc::new(Shared { ledger: ledger.into(), endpoints, variants, stop: false.into() });
        let mut seeds = StdRng::seed_from_u64(seed);
        let start = |index: usize| {
            let api = |turn| REDIRECT_NODES + (index / REDIRECT_NODES + turn) % API_NODES;
            let nodes = [index % REDIRECT_NODES, api(0), api(1)];
            let ports = nodes.map(|node| cluster.nodes[node].process.port());
            let (short_host, apis) = connect(nodes, &shared.endpoints.read());
            let (rng, bearer) = (StdRng::from_rng(&mut seeds), format!("Bearer {}", cluster.key));
            let shared = Arc::clone(&shared);
            let deleted = VecDeque::new();
            let client = Client { shared, rng, bearer, nodes, ports, short_host, apis, deleted };
            thread::spawn(move || client.run(Duration::from_secs(CLIENTS as u64) / rate))
        };
        Self { began: Instant::now(), clients: (0..CLIENTS).map(start).collect(), shared }
    }

    /// As a load balancer would: waits for the requests in progress, and sends the rest to `endpoint`.
    pub(crate) fn reroute(&self, node: usize, endpoint: Endpoint) {
        self.shared.endpoints.write()[node] = endpoint;
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.shared.ledger.lock()
    }

    pub(crate) fn stop(self) -> Ledger {
        self.shared.stop.store(true, Relaxed);
        self.clients.into_iter().for_each(|client| client.join().expect("a client panicked"));
        Ledger {
            run: Some(Span::since(self.began)),
            ..std::mem::take(&mut self.shared.ledger.lock())
        }
    }
}

impl Client {
    fn run(mut self, pause: Duration) {
        let shared = Arc::clone(&self.shared);
        while !shared.stop.load(Relaxed) {
            let in_progress = shared.endpoints.read();
            let ports = self.nodes.map(|node| in_progress[node].port);
            if std::mem::replace(&mut self.ports, ports) != ports {
                (self.short_host, self.apis) = connect(self.nodes, &in_progress);
            }
            let links = self.ledger().links.len();
            let roll = if links > HOT_LINKS { self.rng.random_range(0..100) } else { 0 };
            let among = match roll {
                ..8 => 0..1,
                8..47 => HOT_LINKS..links,
                47..56 => links.saturating_sub(NEW_LINKS)..links,
                _ => 0..HOT_LINKS,
            };
            let link = self.rng.random_range(among);
            let link = if roll >= 96 { self.newest_capped().unwrap_or(link) } else { link };
            match roll {
                ..8 => self.create(),
                _ if self.ledger().links[link].fate == Fate::Lost => {}
                8 => self.delete(link),
                9..12 => self.look_up(link),
                12 => self.preview(link),
                _ => drop(self.visit(link)),
            }
            self.revisit_deleted();
            drop(in_progress);
            thread::sleep(pause);
        }
    }

    /// A creation that fails is tried once more on the other node, as the API invites.
    fn create(&mut self) {
        let (id, is_owned): (u64, bool) = self.rng.random();
        let url = format!("https://example.com/{id}");
        // A random code that is lost may be drawn again, which would look like a wrong redirect.
        let may_be_lost = self.ledger().is_in_doubt(Span::since(Instant::now()));
        let is_hot = self.ledger().links.len() <= HOT_LINKS;
        let variant = self.shared.variants.choose(&mut self.rng).copied();
        let variant = variant.filter(|it| is_owned && !(is_hot && *it == Variant::Capped));
        let variant = variant.unwrap_or(Variant::Plain);
        let alias = (id % 4 == 0 || may_be_lost || variant != Variant::Plain)
            .then(|| format!("{}{id}", variant.prefix()));
        let body = variant.request(&url, alias.as_deref()).to_string();
        self.ledger().attempted.insert(url.clone());
        for (api, expected) in [&[201][..], &[201, 200]].into_iter().enumerate() {
            let headers = Vec::from_iter(is_owned.then_some(("Authorization", &*self.bearer)));
            let exchange = Exchange::write(self.nodes[1 + api], || {
                self.apis[api].send("POST", "/v1/links", &headers, body.as_bytes())
            });
            if let Some(reply) = self.judge(&url, &exchange, expected) {
                let code = reply.json()["code"].as_str().unwrap_or_default().to_owned();
                let (mut link, mut ledger) = (Link::new(code, url, is_owned), self.ledger());
                if ledger.is_in_doubt(exchange.span) {
                    link.fate = Fate::InDoubt;
                }
                return ledger.links.push(link);
            }
        }
    }

    fn newest_capped(&self) -> Option<usize> {
        let links = &self.ledger().links;
        (0..links.len())
            .rev()
            .take(NEW_LINKS)
            .find(|&at| Variant::of(&links[at].code) == Variant::Capped)
    }

    /// A capped link stays, so that its 410 has one meaning.
    fn delete(&mut self, link: usize) {
        let (code, fate) = match &mut self.ledger().links[link] {
            link if Variant::of(&link.code) == Variant::Capped => return,
            link @ Link { is_owned: true, deletion: Deletion::NotAsked, .. } => {
                link.deletion = Deletion::Asked;
                (link.code.clone(), link.fate)
            }
            _ => return,
        };
        // So that it is in a cache, which has to drop it.
        self.visit(link);
        let path = format!("/v1/account/links/{code}{}", Variant::of(&code).query());
        let exchange = Exchange::write(self.nodes[1], || {
            self.apis[0].send("DELETE", &path, &[("Authorization", &self.bearer)], b"")
        });
        let expected: &[u16] = if fate == Fate::Kept { &[204] } else { &[204, 404] };
        if self.judge(&path, &exchange, expected).is_none_or(|reply| reply.status != 204) {
            return;
        }
        let is_in_doubt = self.ledger().is_in_doubt(exchange.span);
        self.ledger().links[link].deletion =
            if is_in_doubt { Deletion::InDoubt } else { Deletion::Acknowledged };
        if !is_in_doubt {
            self.deleted.push_back((link, exchange.span.until));
        }
    }

    fn revisit_deleted(&mut self) {
        let due = self.deleted.pop_front_if(|(_, at)| at.elapsed() > CHANGE_ARRIVES);
        if let Some((link, at)) = due.filter(|(link, _)| self.visit(*link) == Some(302)) {
            let what = format!("{}: still redirects after its deletion", self.state(link).0);
            let (node, span) = (self.nodes[0], Span::since(at));
            self.ledger().failures.push(Failure { node, is_write: false, span, what });
        }
    }

    fn look_up(&mut self, link: usize) {
        let (code, fate, before) = self.state(link);
        let path = format!("/v1/links/{code}{}", Variant::of(&code).query());
        let exchange = Exchange::read(self.nodes[1], || self.apis[0].try_get(&path));
        let expected: &[u16] = match (fate, before, self.state(link).2) {
            (_, Deletion::Acknowledged, _) => &[404],
            (Fate::Kept, _, Deletion::NotAsked) if Variant::of(&code) != Variant::Capped => &[200],
            _ => &[200, 404],
        };
        self.judge(&path, &exchange, expected);
    }

    fn preview(&mut self, link: usize) {
        let (code, fate, _) = self.state(link);
        let path = format!("/{code}+");
        let host = [Variant::of(&code).host()];
        let exchange =
            Exchange::read(self.nodes[0], || self.short_host.send("GET", &path, &host, b""));
        self.judge(&path, &exchange, &self.statuses(200, link, fate));
    }

    /// Returns the status, if it is one that was expected.
    fn visit(&mut self, link: usize) -> Option<u16> {
        let (code, fate, _) = self.state(link);
        let (path, referrer) = (format!("/{code}"), format!("https://{code}.{REFERRER_DOMAIN}/"));
        let (variant, language) =
            (Variant::of(&code), if self.rng.random() { LANGUAGE } else { "en" });
        let headers = [variant.host(), ("Referer", &referrer), ("Accept-Language", language)];
        let exchange =
            Exchange::read(self.nodes[0], || self.short_host.send("GET", &path, &headers, b""));
        // A capped link's click is committed first, which may succeed although the visit fails.
        let exchange = Exchange { is_write: variant == Variant::Capped, ..exchange };
        let may_have_counted = match &exchange.reply {
            Ok(reply) => exchange.is_write && reply.status == 503,
            Err(error) => error.kind() != ErrorKind::ConnectionRefused,
        };
        self.ledger().links[link].unanswered += u64::from(may_have_counted);
        let reply = self.judge(&path, &exchange, &self.statuses(302, link, fate))?;
        if reply.status == 302 {
            let mut ledger = self.ledger();
            ledger.links[link].clicks.push((exchange.node, exchange.span));
            if reply.header("location")
                != Some(&variant.leads_to(&ledger.links[link].url, language))
            {
                ledger.wrongs.push(format!("{code}: led astray by {reply:?}"));
            }
        }
        self.ledger().links[link].was_used_up |= variant == Variant::Capped && reply.status == 410;
        Some(reply.status)
    }

    /// What the short-link host may have answered for a link that had `fate` when it was asked.
    fn statuses(&self, usual: u16, link: usize, fate: Fate) -> Vec<u16> {
        let (code, _, deletion) = self.state(link);
        let may_be_gone = deletion != Deletion::NotAsked || Variant::of(&code) == Variant::Capped;
        [usual]
            .into_iter()
            .chain(may_be_gone.then_some(410))
            .chain((fate != Fate::Kept).then_some(404))
            .collect()
    }

    /// Returns an `expected` reply. An outage can excuse none at all, and a few statuses.
    fn judge<'a>(
        &self,
        subject: &str,
        exchange: &'a Exchange,
        expected: &[u16],
    ) -> Option<&'a Reply> {
        let Exchange { node, is_write, span, ref reply } = *exchange;
        let (status, mut ledger) = (reply.as_ref().map_or(0, |it| it.status), self.ledger());
        *ledger.replies.entry(status).or_default() += 1;
        if expected.contains(&status) {
            return reply.as_ref().ok();
        }
        let got = reply.as_ref().map_or_else(ToString::to_string, |it| it.status.to_string());
        let what = format!("{subject}: expected {expected:?}, got {got}");
        let of_an_outage: &[u16] =
            if node < REDIRECT_NODES { &[0, 503] } else { &[0, 408, 500, 503] };
        if of_an_outage.contains(&status) {
            ledger.failures.push(Failure { node, is_write, span, what });
        } else {
            ledger.wrongs.push(what);
        }
        None
    }

    fn state(&self, link: usize) -> (String, Fate, Deletion) {
        let link = &self.ledger().links[link];
        (link.code.clone(), link.fate, link.deletion)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.shared.ledger.lock()
    }
}

impl Exchange {
    fn read(node: usize, send: impl FnOnce() -> io::Result<Reply>) -> Self {
        let sent = Instant::now();
        let reply = send();
        Self { node, is_write: false, span: Span::since(sent), reply }
    }

    fn write(node: usize, send: impl FnOnce() -> io::Result<Reply>) -> Self {
        Self { is_write: true, ..Self::read(node, send) }
    }
}

fn connect(nodes: [usize; 3], endpoints: &[Endpoint]) -> (HttpClient, [HttpClient; 2]) {
    let [short_host, apis @ ..] = nodes.map(|node| endpoints[node].client());
    (short_host.like_a_browser(), apis)
}
