//! The flags that every server takes.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use http::HeaderName;
use http::header::InvalidHeaderName;
use ipnet::IpNet;

use crate::Error;
use crate::proxies::TrustedProxies;
use crate::tls::Tls;

const CLIENT_IP_HEADER: &str = "x-forwarded-for";
const MAX_CONNECTIONS: usize = 10_000;
const MAX_REQUESTS: usize = 4_096;

/// The flags that every server takes.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct ServerSettings {
    /// Comma-separated CIDRs or addresses of proxies whose --client-ip-header is believed
    #[arg(long, env = "SHORTHOP_TRUSTED_PROXIES", value_name = "CIDRS", default_value = "none")]
    pub(crate) trusted_proxies: TrustedProxies,

    /// The header in which trusted proxies pass on the client's address
    #[arg(long, env = "SHORTHOP_CLIENT_IP_HEADER", value_name = "NAME")]
    #[arg(default_value = CLIENT_IP_HEADER, value_parser = header_name)]
    pub(crate) client_ip_header: HeaderName,

    /// Serve HTTPS and HTTP/2 with this PEM certificate chain, which SIGHUP re-reads
    #[arg(long, env = "SHORTHOP_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,

    /// The PEM private key of --tls-cert
    #[arg(long, env = "SHORTHOP_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,

    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, env = "SHORTHOP_METRICS_LISTEN", value_name = "ADDRESS")]
    pub(crate) metrics_listen: Option<SocketAddr>,

    /// Open connections, beyond which the idlest are closed, first of the client that has most
    #[arg(long, env = "SHORTHOP_MAX_CONNECTIONS", value_name = "COUNT")]
    #[arg(default_value_t = MAX_CONNECTIONS, value_parser = count())]
    pub(crate) max_connections: usize,

    /// Requests in progress, beyond which new ones are answered with 503; one client gets half
    #[arg(long, env = "SHORTHOP_MAX_REQUESTS", value_name = "COUNT")]
    #[arg(default_value_t = MAX_REQUESTS, value_parser = count())]
    pub(crate) max_requests: usize,
}

#[doc(hidden)]
impl ServerSettings {
    /// The file of `--tls-cert`, once both files have been found usable.
    pub fn checked_certificate(&self) -> Option<Result<&Path, Error>> {
        let (cert, key) = self.tls_cert.as_ref().zip(self.tls_key.as_ref())?;
        Some(Tls::load(cert, key).map(|_| cert.as_path()))
    }

    /// The networks of `--trusted-proxies`.
    pub fn trusted_networks(&self) -> &[IpNet] {
        &self.trusted_proxies.0
    }
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            trusted_proxies: TrustedProxies::default(),
            client_ip_header: HeaderName::from_static(CLIENT_IP_HEADER),
            tls_cert: None,
            tls_key: None,
            metrics_listen: None,
            max_connections: MAX_CONNECTIONS,
            max_requests: MAX_REQUESTS,
        }
    }
}

fn header_name(text: &str) -> Result<HeaderName, InvalidHeaderName> {
    text.trim().parse()
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1_000_000)
}
