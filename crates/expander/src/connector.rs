//! The guard: the only way this crate gets a connection.

use std::net::IpAddr;
use std::sync::Arc;

use rustls::RootCertStore;
use rustls::client::Resumption;
use rustls::pki_types::ServerName;
use shorthop_domain::DestinationError::{DotlessHost, LocalHost};
use shorthop_domain::is_public;
use tokio::sync::{OnceCell, Semaphore};
use tokio_rustls::TlsConnector;
use url::{Host, Url};

use crate::CallError::{self, BlockedAddress, NoConnection, UnknownName, UnsupportedPort};
use crate::answer::is_web;
use crate::dial::{self, Dialler, Stream};
use crate::location::{BROKEN_PUNYCODE, true_name};
use crate::lookup::{self, Resolver};

#[derive(Clone)]
pub(crate) struct Connector {
    /// `None` for the system's, which runs on `lookup_threads`.
    pub(crate) resolver: Option<Resolver>,
    pub(crate) lookup_threads: &'static Semaphore,
    pub(crate) dialler: Dialler,
    tls: Arc<OnceCell<TlsConnector>>,
}

impl Connector {
    pub(crate) fn system() -> Self {
        Self {
            resolver: None,
            lookup_threads: &lookup::THREADS,
            dialler: dial::boxed(dial::tcp),
            tls: Arc::default(),
        }
    }

    pub(crate) fn trust(&mut self, roots: Arc<RootCertStore>) {
        self.tls = Arc::new(tls_connector(roots).into());
    }

    /// Resolves once, checks every answer, and dials only those, so a name that answers
    /// differently a moment later gains nothing.
    pub(crate) async fn connect(&self, url: &Url) -> Result<Stream, CallError> {
        let host = public_host(url)?;
        let port = web_port(url)?;
        let addresses = match (host.parse::<IpAddr>(), &self.resolver) {
            (Ok(address), _) => Ok(vec![address]),
            (Err(_), Some(resolve)) => resolve(host.clone()).await,
            (Err(_), None) => lookup::system(self.lookup_threads, host.clone()).await,
        };
        let addresses = addresses.map_err(|_| UnknownName)?;
        if !addresses.iter().copied().all(is_public) {
            return Err(BlockedAddress);
        }
        let stream = dial::race(&self.dialler, addresses, port).await.ok_or(NoConnection)?;
        if url.scheme() == "http" {
            return Ok(stream);
        }
        let server = ServerName::try_from(host).map_err(|_| UnknownName)?;
        let load = || tokio::task::spawn_blocking(|| tls_connector(shorthop_tls::system_roots()));
        let tls = self.tls.get_or_try_init(load).await.map_err(|_| CallError::Handshake)?;
        Ok(Box::new(tls.connect(server, stream).await.map_err(handshake_error)?))
    }
}

pub(crate) fn web_port(url: &Url) -> Result<u16, CallError> {
    url.port_or_known_default().filter(|port| matches!(port, 80 | 443)).ok_or(UnsupportedPort)
}

fn handshake_error(error: std::io::Error) -> CallError {
    match error.downcast() {
        Ok(rustls::Error::InvalidCertificate(_)) => CallError::Certificate,
        _ => CallError::Handshake,
    }
}

/// Refuses what is private on its face. A local name is never looked up, or the kind of error
/// would tell a stranger which of them exist.
fn public_host(url: &Url) -> Result<String, CallError> {
    let address = match url.host().filter(|_| is_web(url)).ok_or(UnknownName)? {
        Host::Ipv4(address) => IpAddr::from(address),
        Host::Ipv6(address) => IpAddr::from(address),
        // `Host::parse` would read this as a pattern and answer for the parent.
        Host::Domain(name) if name.starts_with('*') => return Err(UnknownName),
        Host::Domain(name) => {
            return match shorthop_domain::Host::parse(&name.replace(BROKEN_PUNYCODE, "xn-_")) {
                Ok(_) => Ok(true_name(name.trim_end_matches('.'))),
                Err(LocalHost | DotlessHost) => Err(BlockedAddress),
                Err(_) => Err(UnknownName),
            };
        }
    };
    if is_public(address) { Ok(address.to_string()) } else { Err(BlockedAddress) }
}

fn tls_connector(roots: Arc<RootCertStore>) -> TlsConnector {
    let mut config = shorthop_tls::client_config(roots);
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    // Strangers pick the servers, so nothing that a server sends outlives its hop.
    config.resumption = Resumption::disabled();
    Arc::new(config).into()
}
