//! One client, at an address of its own, that takes all it can of everything scarce.

mod http2;
mod tactics;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use shorthop_testkit::{TlsConnector, TlsStream};
use socket2::{Domain, Socket, Type};

use self::tactics::{TACTICS, Tactic};
use super::cluster::{Cluster, REDIRECT_NODES, speaks_https};

/// Where its links lead. The audit leaves them out.
pub(super) const SITE: &str = "https://greedy.example/";
/// Its link with much detail.
pub(super) const BUSY: &str = "greedy-busy";
const LONG: &str = "greedy-long";
const EDITED: &str = "greedy-edited";

const ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 66);
const LINKS: usize = 200;
const OPEN_FILES: u64 = 8192;

/// Between bursts, so that two cores also carry the servers and the honest clients.
const PAUSE: Duration = Duration::from_secs(1);
/// A burst is given up when a node takes this long to accept a connection or its bytes.
const PATIENCE: Duration = Duration::from_millis(500);

/// Longer than a server waits for a head or a body.
const TRIAL: Duration = Duration::from_secs(30);

/// For each tactic, how many connections first got what.
type Outcomes = BTreeMap<&'static str, BTreeMap<String, u64>>;

pub(super) struct Greedy {
    key: String,
    ports: Vec<u16>,
    tls: TlsConnector,
}

pub(super) struct Running {
    stop: Arc<AtomicBool>,
    thread: JoinHandle<Outcomes>,
}

struct Burst {
    tactic: &'static str,
    connections: Vec<Connection>,
    until: Instant,
}

enum Connection {
    Plain(TcpStream),
    Secure(Box<TlsStream>),
}

impl Greedy {
    /// Gets a free key, and makes its links.
    pub(super) fn prepare(cluster: &Cluster) -> Result<Self> {
        let files = getrlimit(Resource::Nofile);
        if files.current.is_some_and(|current| current < OPEN_FILES) {
            setrlimit(Resource::Nofile, Rlimit { current: Some(OPEN_FILES), ..files })?;
        }
        let key = cluster.operator.cli(&["keys", "create", "--name", "greedy", "--tier", "free"]);
        let key = key.trim().to_owned();
        let api = cluster.nodes[REDIRECT_NODES].process.client().with_source(ADDRESS);
        let mut api = api.with_header("Authorization", &format!("Bearer {key}"));
        let long = [LONG, EDITED].map(|alias| (alias.to_owned(), longest_url(0)));
        let plain = (0..LINKS).map(|number| format!("greedy-{number}")).chain([BUSY.to_owned()]);
        for (alias, url) in plain.map(|alias| (alias, SITE.to_owned())).chain(long) {
            let reply = api.post("/v1/links", &json!({ "url": url, "alias": alias }));
            ensure!(reply.status == 201, "{alias} was not made: {reply:?}");
        }
        let ports = cluster.nodes.iter().map(|node| node.process.port()).collect();
        Ok(Self { key, ports, tls: TlsConnector::new(&cluster.certificates, "h2") })
    }

    /// Tries each tactic with one connection, and then goes through them all until it is stopped.
    pub(super) fn start(self) -> Result<Running> {
        let trials = TACTICS.each_ref().map(|it| self.open(it, it.nodes[0], 1..2).pop());
        for (Tactic { name, gets, .. }, trial) in TACTICS.iter().zip(trials) {
            let got = trial.map(|connection| connection.first_answer(Some(TRIAL)));
            ensure!(got.as_deref() == Some(gets), "a trial of {name} got {got:?}, not {gets}");
        }
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        Ok(Running { stop, thread: thread::spawn(move || self.run(&stopped)) })
    }

    fn run(&self, stop: &AtomicBool) -> Outcomes {
        let (mut outcomes, mut held, mut next) = (Outcomes::new(), Vec::<Burst>::new(), 2);
        for (turn, tactic) in TACTICS.iter().cycle().enumerate() {
            let is_over = stop.load(Relaxed);
            for burst in held.extract_if(.., |burst| is_over || burst.until <= Instant::now()) {
                for got in burst.connections.into_iter().map(|it| it.first_answer(None)) {
                    *outcomes.entry(burst.tactic).or_default().entry(got).or_default() += 1;
                }
            }
            if is_over {
                break;
            }
            let node = tactic.nodes[turn / TACTICS.len() % tactic.nodes.len()];
            let connections = self.open(tactic, node, next..next + tactic.connections);
            next += tactic.connections;
            let until = Instant::now() + Duration::from_secs(tactic.held_seconds);
            held.push(Burst { tactic: tactic.name, connections, until });
            thread::sleep(PAUSE);
        }
        outcomes
    }

    /// Connects first and sends afterwards, so that the requests arrive together.
    fn open(&self, tactic: &Tactic, node: usize, numbers: Range<usize>) -> Vec<Connection> {
        let mut connections =
            Vec::from_iter(numbers.clone().map_while(|_| self.connect(node).ok()));
        for (connection, number) in connections.iter_mut().zip(numbers) {
            let sent = connection.send(&(tactic.bytes)(&self.key, number));
            if sent.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                break;
            }
        }
        connections
    }

    fn connect(&self, node: usize) -> io::Result<Connection> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        socket.bind(&SocketAddr::from((ADDRESS, 0)).into())?;
        // Closed with a reset, or TIME_WAIT would use up the address's ports.
        socket.set_linger(Some(Duration::ZERO))?;
        socket.set_tcp_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let server = SocketAddr::from((Ipv4Addr::LOCALHOST, self.ports[node]));
        socket.connect_timeout(&server.into(), PATIENCE)?;
        Ok(if speaks_https(node) {
            Connection::Secure(self.tls.connect(socket.into())?.into())
        } else {
            Connection::Plain(socket.into())
        })
    }
}

impl Running {
    /// Stops it, and prints what it got.
    pub(super) fn stop(self) {
        self.stop.store(true, Relaxed);
        let outcomes = self.thread.join().expect("the greedy client panicked");
        println!("The greedy client's connections first got:");
        outcomes.iter().for_each(|(name, got)| println!("  {name}: {got:?}"));
    }
}

impl Connection {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(stream) => stream.write_all(bytes),
            Self::Secure(stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
        }
    }

    /// A status, `HTTP/2` for any reply in that protocol, `closed`, or `nothing` within `wait`.
    fn first_answer(self, wait: Option<Duration>) -> String {
        let prepare = |socket: &TcpStream| {
            let done = socket.set_read_timeout(wait).and(socket.set_nonblocking(wait.is_none()));
            done.expect("cannot set a socket's timeout");
        };
        let mut stream: Box<dyn Read> = match self {
            Self::Plain(stream) => {
                prepare(&stream);
                Box::new(stream)
            }
            Self::Secure(stream) => {
                prepare(&stream.sock);
                stream
            }
        };
        let (mut bytes, mut buffer) = (Vec::new(), [0; 1024]);
        loop {
            match stream.read(&mut buffer) {
                Ok(length @ 1..) => bytes.extend(&buffer[..length]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return "nothing".to_owned(),
                Ok(0) | Err(_) => return "closed".to_owned(),
            }
            match bytes.strip_prefix(b"HTTP/1.1 ").and_then(|rest| rest.get(..3)) {
                Some(status) => return String::from_utf8_lossy(status).into_owned(),
                None if http2::has_reply(&bytes) => return "HTTP/2".to_owned(),
                None => {}
            }
        }
    }
}

/// 4,096 characters, which take 48 KB once encoded.
fn longest_url(number: usize) -> String {
    format!("{:🐘<4096}", format!("{SITE}{number}"))
}
