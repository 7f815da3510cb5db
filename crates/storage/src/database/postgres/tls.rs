//! `sslmode` and its relatives, with the meanings that libpq gives them.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustls::ClientConfig;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use tokio_postgres::Socket;
use tokio_postgres::config::SslNegotiation;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::keywords::Keywords;
use super::verifier::{Roots, Verifier};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub(super) struct Tls {
    pub(super) mode: Mode,
    pub(super) negotiation: SslNegotiation,
    connector: MakeRustlsConnect,
}

impl Tls {
    pub(super) fn new(keywords: &Keywords) -> Result<Self, String> {
        let mode = mode(keywords)?;
        let verifier = Verifier::new(roots(keywords, mode)?, mode == Mode::VerifyFull);
        let versions = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
        let oldest = keywords.choice("ssl_min_protocol_version", &versions)?.unwrap_or(2);
        let newest = keywords.choice("ssl_max_protocol_version", &versions)?.unwrap_or(3);
        let allowed = [(2, &TLS12), (3, &TLS13)].into_iter();
        let allowed = allowed.filter(|(minor, _)| (oldest..=newest).contains(minor));
        let builder = ClientConfig::builder_with_provider(shorthop_tls::provider())
            .with_protocol_versions(&allowed.map(|(_, version)| version).collect::<Vec<_>>())
            .map_err(|_| "ssl_max_protocol_version leaves neither TLS 1.2 nor 1.3")?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match client_certificate(keywords, mode)? {
            Some(pair) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(pair))),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        config.enable_sni = keywords.choice("sslsni", &[("0", false), ("1", true)])? != Some(false);

        let ways = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
        // A direct handshake leaves no way to go on without TLS.
        let negotiation =
            keywords.choice("sslnegotiation", &ways)?.filter(|_| mode >= Mode::Require);
        let negotiation = negotiation.unwrap_or(SslNegotiation::Postgres);
        Ok(Self { mode, negotiation, connector: MakeRustlsConnect::new(config) })
    }

    /// A connector that sets `began` when the server agrees to a handshake.
    pub(super) fn connector(&self, began: Arc<AtomicBool>) -> Connector {
        Connector { inner: self.connector.clone(), began }
    }
}

fn mode(keywords: &Keywords) -> Result<Mode, String> {
    let modes = [
        ("disable", Mode::Disable),
        ("allow", Mode::Allow),
        ("prefer", Mode::Prefer),
        ("require", Mode::Require),
        ("verify-ca", Mode::VerifyCa),
        ("verify-full", Mode::VerifyFull),
    ];
    let spellings = [
        ("sslmode", keywords.choice("sslmode", &modes)?),
        ("ssl", keywords.choice("ssl", &[("true", Mode::Require)])?),
        (
            "requiressl",
            keywords.choice("requiressl", &[("0", Mode::Prefer), ("1", Mode::Require)])?,
        ),
    ];
    // Any spelling in the URL comes before any in the environment.
    let given = spellings.into_iter().filter(|(_, mode)| mode.is_some());
    let given = given.min_by_key(|&(keyword, _)| keywords.source(keyword) != keyword);
    let system = keywords.text("sslrootcert") == Some("system");
    Ok(given.and_then(|it| it.1).unwrap_or(if system { Mode::VerifyFull } else { Mode::Prefer }))
}

fn roots(keywords: &Keywords, mode: Mode) -> Result<Option<Roots>, String> {
    let (named, source) = (keywords.text("sslrootcert"), keywords.source("sslrootcert"));
    let system = named == Some("system");
    let home_root = || Some(std::env::home_dir()?.join(".postgresql/root.crt"));
    let is_needed = named.is_some() && (source == "sslrootcert" || mode > Mode::Require);
    let file = named.map(PathBuf::from).or_else(home_root);
    match (mode, file.filter(|file| !system && (is_needed || file.is_file()))) {
        (Mode::Disable, _) => Ok(None),
        (Mode::VerifyFull, None) => Ok(Some(Roots::system())),
        // Anyone can get a certificate for some name from a public authority.
        _ if system => Err(format!("{source}=system needs sslmode=verify-full")),
        // These accept plaintext, so a certificate that failed a check could only cost the encryption.
        (Mode::Allow | Mode::Prefer, _) | (Mode::Require, None) => Ok(None),
        (Mode::VerifyCa, None) => Err("sslmode=verify-ca needs sslrootcert".into()),
        (_, Some(file)) => Roots::read(&file).map(Some).map_err(|why| format!("{source}: {why}")),
    }
}

fn client_certificate(keywords: &Keywords, mode: Mode) -> Result<Option<CertifiedKey>, String> {
    let Some(file) = keywords.text("sslcert").filter(|_| mode != Mode::Disable) else {
        return Ok(None);
    };
    let source = keywords.source("sslcert");
    let read = || {
        let chain =
            shorthop_tls::read_certificates(file).map_err(|why| format!("{source}: {why}"))?;
        let key_file = keywords.text("sslkey").ok_or_else(|| format!("{source} needs sslkey"))?;
        let unusable = |why: String| {
            format!(
                "{}: {key_file} is not an unencrypted PEM key: {why}",
                keywords.source("sslkey")
            )
        };
        let key =
            PrivateKeyDer::from_pem_file(key_file).map_err(|why| unusable(why.to_string()))?;
        let key = shorthop_tls::provider().key_provider.load_private_key(key);
        // Not `with_client_auth_cert`, which refuses certificates of X.509 version 1.
        Ok(CertifiedKey::new(chain, key.map_err(|why| unusable(why.to_string()))?))
    };
    match read() {
        // The variable may be meant for another program, and the server may want no certificate.
        Err(why) if source != "sslcert" => {
            tracing::warn!("no client certificate is sent: {why}");
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// tokio-postgres does not say whether a connection is encrypted, so this watches.
#[derive(Clone)]
pub(super) struct Connector<T = MakeRustlsConnect> {
    inner: T,
    began: Arc<AtomicBool>,
}

impl<T: MakeTlsConnect<Socket>> MakeTlsConnect<Socket> for Connector<T> {
    type Stream = T::Stream;
    type TlsConnect = Connector<T::TlsConnect>;
    type Error = T::Error;

    fn make_tls_connect(&mut self, name: &str) -> Result<Self::TlsConnect, T::Error> {
        Ok(Connector { inner: self.inner.make_tls_connect(name)?, began: Arc::clone(&self.began) })
    }
}

impl<T: TlsConnect<Socket>> TlsConnect<Socket> for Connector<T> {
    type Stream = T::Stream;
    type Error = T::Error;
    type Future = T::Future;

    fn connect(self, stream: Socket) -> T::Future {
        self.began.store(true, Ordering::Relaxed);
        self.inner.connect(stream)
    }
}
