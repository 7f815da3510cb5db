//! Puts a server together and runs it.

use std::convert::Infallible;
use std::fmt;
use std::future::{pending, ready};
use std::net::SocketAddr;
use std::sync::Arc;

use http::{HeaderMap, Request, Uri};
use prometheus_client::registry::Registry;
use rustls::server::ResolvesServerCert;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;

use crate::accept::Listener;
use crate::shared::Shared;
use crate::tls::Tls;
use crate::{Deadlines, Error, RequestBody, Response, ServerSettings, open_files, scrape};

const MAX_METRICS_CONNECTIONS: usize = 16;

/// A bound socket, ready to [`serve`](Self::serve).
///
/// It speaks HTTP/1, and with a certificate also HTTP/2. A request's head may take 64 KiB.
pub struct Server {
    listener: Listener,
    metrics_listener: Option<Listener>,
    hangups: Signal,
    registry: Registry,
    shared: Shared,
}

impl Server {
    /// Listens on `listen`. Clients can connect from now on, and are answered once serving starts.
    ///
    /// This also raises the process's soft limit on open files, and keeps SIGHUP from ending it.
    pub async fn bind(listen: SocketAddr, settings: &ServerSettings) -> Result<Self, Error> {
        let mut shared = Shared::new(settings);
        if let (Some(cert), Some(key)) = (&settings.tls_cert, &settings.tls_key) {
            shared.tls = Some(Tls::load(cert, key)?);
        }
        shared.max_connections = open_files::make_room_for(settings.max_connections);
        let mut registry = Registry::with_prefix("shorthop");
        shared.metrics.register(&mut registry, &shared.memory);
        Ok(Self {
            hangups: signal(SignalKind::hangup()).map_err(Error::Signal)?,
            listener: Listener::bind("--listen", listen)?,
            metrics_listener: (settings.metrics_listen)
                .map(|address| Listener::bind("--metrics-listen", address))
                .transpose()?,
            registry,
            shared,
        })
    }

    /// The address listened on, with the real port if 0 was asked for.
    pub fn local_addr(&self) -> SocketAddr {
        self.listener.address
    }

    /// The address of `/metrics`, if it is served.
    pub fn metrics_addr(&self) -> Option<SocketAddr> {
        self.metrics_listener.as_ref().map(|listener| listener.address)
    }

    /// Whether clients must speak TLS.
    pub fn is_tls(&self) -> bool {
        self.shared.tls.is_some()
    }

    /// The metrics served on `--metrics-listen`. Names get the prefix `shorthop_`.
    pub fn registry(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// The deadlines, to change before serving.
    pub fn deadlines(&mut self) -> &mut Deadlines {
        &mut self.shared.deadlines
    }

    /// Has `decorate` add headers, by request path, to the 500 and 503 responses that the server
    /// sends in place of the service's.
    pub fn decorate_refusals(&mut self, decorate: fn(path: &str, headers: &mut HeaderMap)) {
        self.shared.decorate_refusal = Some(decorate);
    }

    /// Lets requests for `path` have a larger body.
    #[doc(hidden)]
    pub fn take_uploads(&mut self, path: &'static str, limit: crate::BodyLimit) {
        self.shared.uploads = Some((path, limit));
    }

    /// Speaks TLS with the certificate that `resolver` chooses, and offers `protocol` besides HTTP.
    #[doc(hidden)]
    pub fn resolve_certificates(&mut self, resolver: Arc<dyn ResolvesServerCert>, protocol: &[u8]) {
        self.shared.tls = Some(Tls::resolving(resolver, protocol));
    }

    /// Also listens for plain HTTP. A request there reaches the service only if `gate`, given the
    /// host that it names and its URI, has no answer.
    #[doc(hidden)]
    pub fn listen_plain(
        &mut self,
        address: SocketAddr,
        gate: impl Fn(&str, &Uri) -> Option<Response> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.listener.add_plain(Listener::bind("--http-listen", address)?);
        self.shared.gate = Some(Box::new(gate));
        Ok(())
    }

    /// Serves until `shutdown` ends. Then stops listening, answers the requests that clients have
    /// sent, and returns within [`Deadlines::drain`].
    pub async fn serve<S>(self, service: S, shutdown: impl Future<Output = ()>)
    where
        S: tower::Service<Request<RequestBody>, Response = Response, Error = Infallible>,
        S: Clone + Send + Sync + 'static,
        S::Future: Send,
    {
        let shared = Arc::new(self.shared);
        // Tasks of their own, or each new connection would poll them. They end with this call.
        let mut beside = JoinSet::new();
        beside.spawn(reload_on_hangup(self.hangups, Arc::clone(&shared)));
        if let Some(listener) = self.metrics_listener {
            beside.spawn(serve_metrics(listener, self.registry));
        }
        self.listener.serve(shared, service, shutdown).await;
        beside.shutdown().await;
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.local_addr()).finish_non_exhaustive()
    }
}

/// Never ends. It has limits of its own, so that an overloaded server can still be watched.
async fn serve_metrics(listener: Listener, registry: Registry) {
    let mut shared = Shared::new(&ServerSettings::default());
    shared.max_connections = MAX_METRICS_CONNECTIONS;
    let registry = Arc::new(registry);
    let app = tower::service_fn(move |request| ready(Ok(scrape::respond(&registry, &request))));
    listener.serve(Arc::new(shared), app, pending()).await;
}

async fn reload_on_hangup(mut hangups: Signal, shared: Arc<Shared>) {
    while hangups.recv().await.is_some() {
        let shared = Arc::clone(&shared);
        let reload = move || shared.tls.as_ref().map(Tls::reload);
        let _ = tokio::task::spawn_blocking(reload).await;
    }
}
