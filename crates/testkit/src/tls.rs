//! The client's side of TLS, for servers on loopback.

use std::io;
use std::net::TcpStream;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::Certificates;

/// A connection whose handshake is done.
#[doc(hidden)]
pub type TlsStream = StreamOwned<ClientConnection, TcpStream>;

/// Makes connections to servers that are certified as `localhost`.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct TlsConnector(Arc<ClientConfig>);

impl TlsConnector {
    /// Trusts the authority of `certificates` alone, and offers one protocol, such as `h2`.
    pub fn new(certificates: &Certificates, protocol: &str) -> Self {
        let mut roots = RootCertStore::empty();
        let authority = CertificateDer::from_pem_slice(certificates.ca_pem().as_bytes());
        roots.add(authority.expect("the authority is PEM")).expect("the authority is usable");
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.expect("the provider has the usual versions");
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![protocol.into()];
        Self(Arc::new(config))
    }

    /// Does the handshake on `socket`, within its timeouts.
    pub fn connect(&self, mut socket: TcpStream) -> io::Result<TlsStream> {
        let name = ServerName::try_from("localhost").map_err(io::Error::other)?;
        let mut tls = ClientConnection::new(Arc::clone(&self.0), name).map_err(io::Error::other)?;
        while tls.is_handshaking() {
            tls.complete_io(&mut socket)?;
        }
        Ok(StreamOwned::new(tls, socket))
    }
}
