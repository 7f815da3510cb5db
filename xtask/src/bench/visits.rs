//! The CPU time of a visit that has a connection of its own, beside nginx's.

use anyhow::Result;
use shorthop_testkit::Certificates;

use super::browser::{self, Handshake};
use super::nginx::Nginx;
use super::redirects::{LINKS, Server};
use super::report::{Runs, alternate, heading, in_rounds, ratio};
use super::wrk::{Target, Visitors};
use super::{Options, h2load, seed};

pub(super) fn run(options: &Options) -> Result<()> {
    let certificates = Certificates::new(&["localhost"]);
    over_http(options, &certificates)?;
    over_https(options, &certificates)
}

fn over_http(options: &Options, certificates: &Certificates) -> Result<()> {
    heading("Visits over HTTP/1.1");
    let (nginx, mut ours) = (Nginx::start(LINKS)?, Server::start(options, LINKS)?);
    ours.cache_all()?;
    let closing = |target| Target { visitors: Visitors::Closing, ..target };
    let [theirs, closed] = alternate(
        options,
        [
            ("nginx, closing", closing(nginx.target), "zipf"),
            ("Shorthop, closing", closing(ours.target), "zipf"),
        ],
    )?;
    ratio("nginx's CPU / ours", &theirs, &closed, |run| run.cpu_us);
    let [theirs, left] = in_rounds(
        options,
        [("nginx, the visitor closes", nginx.target), ("Shorthop, likewise", ours.target)],
        |target| browser::visit_for(options.seconds, target, Handshake::None, certificates),
    )?;
    ratio("nginx's CPU / ours", &theirs, &left, |run| run.cpu_us);
    ours.finish(closed.requests() + left.requests(), options.runs)
}

fn over_https(options: &Options, certificates: &Certificates) -> Result<()> {
    heading("Visits over HTTPS and HTTP/2");
    let nginx = Nginx::start_secure(LINKS, certificates)?;
    let settings = options.settings();
    seed::import_once(&settings, LINKS)?;
    let (cert, key) = (certificates.cert_path(), certificates.key_path());
    let ours = Server::on(settings.set("tls-cert", cert).set("tls-key", key), LINKS);
    let warm_up = browser::visit_for(2, ours.target, Handshake::Full, certificates)?;
    let [their_bursts, bursts] = in_rounds(
        options,
        [("nginx, in bursts", nginx.target), ("Shorthop, in bursts", ours.target)],
        |target| h2load::bursts_for(options.seconds, target),
    )?;
    ratio("nginx's CPU / ours, in bursts", &their_bursts, &bursts, |run| run.cpu_us);
    // nginx on Debian 12 has no post-quantum key exchange.
    let [their_full, full, their_resumed, resumed, post_quantum] = in_rounds(
        options,
        [
            ("nginx, full handshake", (nginx.target, Handshake::Full)),
            ("Shorthop, full handshake", (ours.target, Handshake::Full)),
            ("nginx, resumed", (nginx.target, Handshake::Resumed)),
            ("Shorthop, resumed", (ours.target, Handshake::Resumed)),
            ("Shorthop, post-quantum", (ours.target, Handshake::PostQuantum)),
        ],
        |(target, handshake)| browser::visit_for(options.seconds, target, handshake, certificates),
    )?;
    ratio("nginx's CPU / ours, full", &their_full, &full, |run| run.cpu_us);
    ratio("nginx's CPU / ours, resumed", &their_resumed, &resumed, |run| run.cpu_us);
    ratio("post-quantum CPU / X25519's", &post_quantum, &full, |run| run.cpu_us);
    let visits = [bursts, full, resumed, post_quantum].iter().map(Runs::requests).sum::<u64>();
    ours.finish(warm_up.requests + visits, 0)
}
