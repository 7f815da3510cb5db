//! Trust roots and the crypto provider for Shorthop's TLS clients.
//!
//! Every client takes them from here, so all of them trust the same authorities.
//!
//! ```
//! let mut config = shorthop_tls::client_config(shorthop_tls::system_roots());
//! config.alpn_protocols = vec![b"http/1.1".to_vec()];
//! ```

mod roots;

use std::sync::{Arc, LazyLock};

use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::{ClientConfig, RootCertStore};

pub use roots::{Error, read_certificates, read_roots, system_roots};

/// The aws-lc-rs provider, shared by the whole process.
pub fn provider() -> Arc<CryptoProvider> {
    static PROVIDER: LazyLock<Arc<CryptoProvider>> =
        LazyLock::new(|| Arc::new(aws_lc_rs::default_provider()));
    Arc::clone(&PROVIDER)
}

/// A client for TLS 1.2 and 1.3 that checks the server's name and its chain to one of `roots`.
pub fn client_config(roots: Arc<RootCertStore>) -> ClientConfig {
    ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect("aws-lc-rs has cipher suites for the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
}
