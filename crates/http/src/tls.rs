//! The server's certificate: a pair of files that can be reloaded, or one chosen by name.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use rustls::crypto::aws_lc_rs::Ticketer;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ResolvesServerCert, WantsServerCert};
use rustls::{ConfigBuilder, ServerConfig};
use tokio_rustls::TlsAcceptor;

use crate::Error;

pub(crate) const ALPN_HTTP2: &[u8] = b"h2";

/// A certificate chain takes a few kilobytes; a longer file is the wrong one.
const MAX_PEM_BYTES: u64 = 1 << 20;

pub(crate) struct Tls {
    /// The certificate and its key.
    files: Option<(PemFile, PemFile)>,
    config: ArcSwap<ServerConfig>,
}

impl Tls {
    pub(crate) fn load(cert: &Path, key: &Path) -> Result<Self, Error> {
        let cert = PemFile { setting: "--tls-cert", holds: "certificate", path: cert.into() };
        let key =
            PemFile { setting: "--tls-key", holds: "unencrypted private key", path: key.into() };
        let config = ArcSwap::from_pointee(read_config(&cert, &key)?);
        Ok(Self { files: Some((cert, key)), config })
    }

    /// A client may also ask for `protocol`, which the resolver sees.
    pub(crate) fn resolving(resolver: Arc<dyn ResolvesServerCert>, protocol: &[u8]) -> Self {
        let mut config = finish(builder().with_cert_resolver(resolver));
        config.alpn_protocols.push(protocol.to_vec());
        Self { files: None, config: ArcSwap::from_pointee(config) }
    }

    /// Re-reads both files for the connections to come. An unusable pair changes nothing.
    pub(crate) fn reload(&self) {
        let Some((cert, key)) = &self.files else { return };
        match read_config(cert, key) {
            Ok(config) => {
                self.config.store(Arc::new(config));
                tracing::info!("reloaded the TLS certificate");
            }
            Err(error) => tracing::error!(%error, "keeping the previous TLS certificate"),
        }
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        self.config.load_full().into()
    }
}

fn read_config(cert: &PemFile, key: &PemFile) -> Result<ServerConfig, Error> {
    let chain: Vec<CertificateDer> = cert.read()?;
    let private_key: PrivateKeyDer = key.read()?.swap_remove(0);
    builder().with_single_cert(chain, private_key).map(finish).map_err(|error| match error {
        rustls::Error::InvalidCertificate(cause) => cert.error(cause),
        rustls::Error::InconsistentKeys(_) => {
            key.error("it is not the key of the first certificate in --tls-cert")
        }
        other => key.error(other),
    })
}

fn builder() -> ConfigBuilder<ServerConfig, WantsServerCert> {
    ServerConfig::builder_with_provider(shorthop_tls::provider())
        .with_safe_default_protocol_versions()
        .expect("aws-lc-rs has cipher suites for the default versions")
        .with_no_client_auth()
}

fn finish(mut config: ServerConfig) -> ServerConfig {
    config.alpn_protocols = vec![ALPN_HTTP2.to_vec(), b"http/1.1".to_vec(), b"http/1.0".to_vec()];
    // A ticket takes no memory here, so any number of visitors can resume. Its key is random, is
    // never stored, and is replaced every six hours. A browser has one connection to spend it on.
    config.ticketer = Ticketer::new().expect("the system has random numbers");
    config.send_tls13_tickets = 1;
    config
}

struct PemFile {
    setting: &'static str,
    holds: &'static str,
    path: PathBuf,
}

impl PemFile {
    /// The file's items of one kind: at least one.
    fn read<T: PemObject>(&self) -> Result<Vec<T>, Error> {
        let mut bytes = Vec::new();
        File::open(&self.path)
            .and_then(|file| file.take(MAX_PEM_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| self.error(error))?;
        if bytes.len() as u64 > MAX_PEM_BYTES {
            return Err(self.error("it is larger than 1 MiB"));
        }
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        // The parser's own messages quote the file, which may be a key.
        let items = T::pem_slice_iter(text)
            .collect::<Result<Vec<_>, pem::Error>>()
            .map_err(|_| self.error("its PEM text is damaged or cut short"))?;
        if items.is_empty() {
            return Err(self.error(format_args!("it holds no {} in PEM form", self.holds)));
        }
        Ok(items)
    }

    fn error(&self, cause: impl Display) -> Error {
        Error::Tls { setting: self.setting, path: self.path.clone(), cause: cause.to_string() }
    }
}
