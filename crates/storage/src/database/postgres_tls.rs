//! `sslmode` and `sslrootcert`, with the meanings that libpq gives them.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

pub(super) struct Tls {
    pub(super) mode: SslMode,
    /// What to try if `mode` fails.
    pub(super) fallback: Option<SslMode>,
    pub(super) connector: MakeRustlsConnect,
}

impl Tls {
    pub(super) fn new(mode: Option<&str>, root: Option<&str>) -> Result<Self> {
        let refuse = |why: &str| Err(Error::Url(why.to_owned()));
        let system = root == Some("system");
        let name = mode.unwrap_or(if system { "verify-full" } else { "prefer" });
        let (mode, fallback) = match name {
            "disable" => (SslMode::Disable, None),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            "require" | "verify-ca" | "verify-full" => (SslMode::Require, None),
            _ => {
                return refuse(
                    "sslmode must be disable, allow, prefer, require, verify-ca or verify-full",
                );
            }
        };
        let home_root = std::env::home_dir().map(|home| home.join(".postgresql/root.crt"));
        let file = root.map(Into::into).or(home_root.filter(|path| path.is_file()));
        let roots = match (name, file.filter(|_| !system)) {
            ("disable", _) => None,
            (_, Some(file)) => {
                let roots = shorthop_tls::read_roots(file);
                Some(Arc::new(roots.map_err(|error| Error::Url(format!("sslrootcert: {error}")))?))
            }
            ("verify-full", None) => Some(shorthop_tls::system_roots()),
            // Anyone can get a certificate for some name from a public authority.
            _ if system => return refuse("sslrootcert=system needs sslmode=verify-full"),
            ("verify-ca", None) => return refuse("sslmode=verify-ca needs sslrootcert"),
            _ => None,
        };
        let algorithms = shorthop_tls::provider().signature_verification_algorithms;
        let verifier = Verifier { roots, check_name: name == "verify-full", algorithms };
        let mut config = shorthop_tls::client_config(Arc::new(RootCertStore::empty()));
        config.dangerous().set_certificate_verifier(Arc::new(verifier));
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Self { mode, fallback, connector: MakeRustlsConnect::new(config) })
    }
}

/// Checks the chain if there are roots, and the name if asked.
#[derive(Debug)]
struct Verifier {
    roots: Option<Arc<RootCertStore>>,
    check_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let leaf = ParsedCertificate::try_from(leaf)?;
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &leaf,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
            if self.check_name {
                verify_server_name(&leaf, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, leaf, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, leaf, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
