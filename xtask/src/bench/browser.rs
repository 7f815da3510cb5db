//! Visits as a browser makes them: connect, shake hands, ask once over HTTP/2, and leave.
//!
//! wrk has no HTTP/2, and Debian's h2load can neither resume nor offer a post-quantum key.

use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use http_body_util::{BodyExt, Empty};
use hyper::body::Bytes;
use hyper::client::conn::{http1, http2};
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::client::Resumption;
use rustls::crypto::CryptoProvider;
use rustls::crypto::aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256;
use rustls::crypto::aws_lc_rs::{default_provider, kx_group};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, HandshakeKind, RootCertStore};
use shorthop_testkit::Certificates;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_rustls::TlsConnector;

use super::report::Run;
use super::seed;
use super::usage::{cpu_once_idle, cpu_seconds};
use super::wrk::Target;

const BROWSERS: u64 = 16;

/// Few enough for a short run to have them all cached.
const LINKS_VISITED: u64 = 256;

pub(super) const USER_AGENT: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36";

/// What Chrome sends when a link is followed.
const HEADERS: [(&str, &str); 9] = [
    ("upgrade-insecure-requests", "1"),
    ("user-agent", USER_AGENT),
    ("accept", "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,*/*;q=0.8"),
    ("sec-fetch-site", "cross-site"),
    ("sec-fetch-mode", "navigate"),
    ("sec-fetch-dest", "document"),
    ("referer", "https://news.example.org/"),
    ("accept-encoding", "gzip, deflate, br, zstd"),
    ("accept-language", "en-US,en;q=0.9"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Handshake {
    /// Plain HTTP/1.1.
    None,
    /// With X25519.
    Full,
    /// With X25519 and the ticket of the visit before.
    Resumed,
    /// With X25519MLKEM768.
    PostQuantum,
}

/// Visits `target` from the second core. Anything but a redirect after that `handshake` is an error.
pub(super) fn visit_for(
    seconds: u32,
    target: Target,
    handshake: Handshake,
    certificates: &Certificates,
) -> Result<Run> {
    let (cpu_before, began) = (cpu_seconds(target.pid)?, Instant::now());
    let until = began + Duration::from_secs(seconds.into());
    let browse = async {
        let mut browsers = JoinSet::new();
        for first_link in 0..BROWSERS {
            let browser =
                Browser { port: target.port, handshake, tls: tls(handshake, certificates)? };
            browsers.spawn(browser.visit_until(until, first_link));
        }
        browsers.join_all().await.into_iter().collect::<Result<Vec<_>>>()
    };
    let on_second_core = || {
        let this_thread = fs::read_link("/proc/thread-self")?;
        let id = this_thread.file_name().context("this thread has no id")?;
        let pinned = Command::new("taskset").args(["-pc", "1"]).arg(id).output()?;
        ensure!(pinned.status.success(), "taskset failed");
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(browse)
    };
    let times = thread::scope(|scope| scope.spawn(on_second_core).join());
    let mut times = times.expect("a browser panicked")?.concat();
    let (took, requests) = (began.elapsed(), times.len() as f64);
    times.sort_unstable();
    Ok(Run {
        requests: times.len() as u64,
        per_second: requests / took.as_secs_f64(),
        p99_ms: times.get(times.len() * 99 / 100).context("no visit was made")?.as_secs_f64() * 1e3,
        cpu_us: (cpu_once_idle(target.pid)? - cpu_before) * 1e6 / requests,
    })
}

struct Browser {
    port: u16,
    handshake: Handshake,
    tls: TlsConnector,
}

impl Browser {
    /// Says how long each visit took.
    async fn visit_until(self, until: Instant, first_link: u64) -> Result<Vec<Duration>> {
        let (mut times, mut link) = (Vec::new(), first_link);
        while Instant::now() < until {
            let began = Instant::now();
            self.visit(link, self.handshake == Handshake::Resumed && !times.is_empty()).await?;
            times.push(began.elapsed());
            link = (link + BROWSERS) % LINKS_VISITED;
        }
        Ok(times)
    }

    async fn visit(&self, link: u64, must_resume: bool) -> Result<()> {
        let socket = TcpStream::connect(("127.0.0.1", self.port)).await?;
        socket.set_nodelay(true)?;
        let request =
            HEADERS.iter().fold(Request::builder(), |it, (name, text)| it.header(*name, *text));
        let (path, body) = (format!("/{}", seed::code(link)), Empty::<Bytes>::new());
        if self.handshake == Handshake::None {
            let (mut sender, connection) = http1::handshake(TokioIo::new(socket)).await?;
            let request = request.uri(path).header("host", "localhost").body(body)?;
            let ask =
                async move { expect_redirect(sender.send_request(request).await?, link).await };
            return tokio::join!(ask, connection).0;
        }
        let stream = self.tls.connect("localhost".try_into()?, socket).await?;
        let kind = stream.get_ref().1.handshake_kind();
        let expected = if must_resume { HandshakeKind::Resumed } else { HandshakeKind::Full };
        ensure!(kind == Some(expected), "the handshake was {kind:?}, not {expected:?}");
        let (mut sender, connection) =
            http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await?;
        let request = request.uri(format!("https://localhost{path}")).body(body)?;
        let ask = async move { expect_redirect(sender.send_request(request).await?, link).await };
        tokio::join!(ask, connection).0
    }
}

async fn expect_redirect(response: Response<hyper::body::Incoming>, link: u64) -> Result<()> {
    let is_right = response.headers().get("location").is_some_and(|it| *it == seed::url(link));
    ensure!(response.status() == 302 && is_right, "a visit got {response:?}");
    response.into_body().collect().await?;
    Ok(())
}

/// It offers one group, so that no other can be measured by mistake.
fn tls(handshake: Handshake, certificates: &Certificates) -> Result<TlsConnector> {
    let group = match handshake {
        Handshake::PostQuantum => kx_group::X25519MLKEM768,
        _ => kx_group::X25519,
    };
    let (cipher_suites, kx_groups) = (vec![TLS13_AES_128_GCM_SHA256], vec![group]);
    let provider = CryptoProvider { cipher_suites, kx_groups, ..default_provider() };
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(certificates.ca_pem().as_bytes())?)?;
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec()];
    if handshake != Handshake::Resumed {
        config.resumption = Resumption::disabled();
    }
    Ok(Arc::new(config).into())
}
