//! A server on a thread of its own.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use clap::{Args, Parser};
use shorthop_http::{Error, Server, ServerSettings};
use shorthop_testkit::{HttpClient, eventually};
use tokio::runtime::Builder;
use tokio::sync::oneshot;

use crate::app::{self, Gate};
use crate::wire::{Wire, connect_from};

/// A deadline that the test means to reach.
pub(crate) const SOON: Duration = Duration::from_millis(100);
/// A deadline that outlasts the test's patience, so that reaching it is a failure.
pub(crate) const NEVER: Duration = Duration::from_secs(3_600);

pub(crate) struct Running {
    pub(crate) address: SocketAddr,
    pub(crate) metrics: SocketAddr,
    pub(crate) gate: Arc<Gate>,
    stop: Option<oneshot::Sender<()>>,
    thread: JoinHandle<()>,
}

impl Running {
    pub(crate) fn start(flags: &[&str]) -> Self {
        Self::start_with(flags, |_| {})
    }

    /// No deadline is reached unless `prepare` shortens it.
    pub(crate) fn start_with(flags: &[&str], prepare: fn(&mut Server)) -> Self {
        let settings = parse(&[flags, &["--metrics-listen", "127.0.0.1:0"]].concat()).unwrap();
        let (stop, stopped) = oneshot::channel();
        let (bound, addresses) = std::sync::mpsc::channel();
        let gate = Gate::new();
        let app_gate = Arc::clone(&gate);
        let serve = async move {
            let mut server = bind(&settings).await.unwrap();
            let limits = server.deadlines();
            (limits.handshake, limits.headers, limits.body) = (NEVER, NEVER, NEVER);
            (limits.request, limits.idle, limits.drain) = (NEVER, NEVER, NEVER);
            limits.reply = NEVER;
            prepare(&mut server);
            bound.send((server.local_addr(), server.metrics_addr().unwrap())).unwrap();
            let app = tower::service_fn(move |request| app::call(Arc::clone(&app_gate), request));
            server.serve(app, async { stopped.await.unwrap_or_default() }).await;
        };
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let thread = thread::spawn(move || runtime.block_on(serve));
        let (address, metrics) = addresses.recv().unwrap();
        Self { address, metrics, gate, stop: Some(stop), thread }
    }

    pub(crate) fn client(&self) -> HttpClient {
        HttpClient::new(self.address.port())
    }

    /// A new connection on which `bytes` have been sent.
    pub(crate) fn send(&self, bytes: impl AsRef<[u8]>) -> Wire {
        let mut wire = Wire::connect(self.address);
        wire.send(bytes);
        wire
    }

    /// The same from another client, at 127.0.0.`host`.
    pub(crate) fn send_from(&self, host: u8, bytes: impl AsRef<[u8]>) -> Wire {
        let mut wire = Wire::over(connect_from(host, self.address));
        wire.send(bytes);
        wire
    }

    /// The value of the series written as `shorthop_{series}`.
    pub(crate) fn metric(&self, series: &str) -> Option<f64> {
        let reply = HttpClient::new(self.metrics.port()).get("/metrics");
        let start = format!("shorthop_{series} ");
        reply.text().lines().find_map(|line| line.strip_prefix(&start)?.parse().ok())
    }

    pub(crate) fn wait_for_connections(&self, count: u32) {
        eventually("open connections", || {
            self.metric("http_open_connections") == Some(count.into())
        });
    }

    pub(crate) fn begin_shutdown(&mut self) {
        self.stop.take();
    }

    /// Shuts down, and waits for `serve` to return.
    pub(crate) fn finish(mut self) {
        self.begin_shutdown();
        eventually("the server ends", || self.thread.is_finished());
        self.thread.join().unwrap();
    }
}

pub(crate) async fn bind(settings: &ServerSettings) -> Result<Server, Error> {
    Server::bind(([127, 0, 0, 1], 0).into(), settings).await
}

pub(crate) fn parse<T: Args>(flags: &[&str]) -> Result<T, clap::Error> {
    #[derive(Parser)]
    struct Flags<T: Args> {
        #[command(flatten)]
        settings: T,
    }
    Flags::try_parse_from([&["server"], flags].concat()).map(|flags: Flags<T>| flags.settings)
}
