//! Where the server is, and opening a connection to it.

use std::pin::Pin;
use std::sync::Arc;
use std::{fmt, io};

use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, ConnectionAddr, IntoConnectionInfo, RedisConnectionInfo, RedisResult,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;

/// Why a Redis URL cannot be used. It never repeats the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It does not have the form of a Redis URL.
    #[error("expected redis://[user:password@]host[:port][/database], or rediss:// for TLS")]
    Malformed,
    /// The password holds a character that ends it early.
    #[error("write /, ? and # in the Redis password as %2F, %3F and %23")]
    UnescapedPassword,
    /// It asks for TLS without checking the certificate.
    #[error("#insecure is not supported; set SSL_CERT_FILE to trust a private authority")]
    Insecure,
}

/// Moves a connection's bytes while polled, and ends when the connection does.
pub(super) type Driver = Pin<Box<dyn Future<Output = ()> + Send>>;

/// A checked URL. It prints as host and port only.
pub(super) struct Endpoint {
    host: String,
    port: u16,
    tls: Option<(TlsConnector, ServerName<'static>)>,
    login: RedisConnectionInfo,
}

impl Endpoint {
    pub(super) fn parse(url: &str) -> Result<Self, Error> {
        let url = url.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let (_, rest) = url.split_once("://").ok_or(Error::Malformed)?;
        // Otherwise the start of the password would be taken for the port, and logged.
        if rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(['/', '?', '#'])) {
            return Err(Error::UnescapedPassword);
        }
        let info = url.into_connection_info().map_err(|_| Error::Malformed)?;
        let (host, port, tls) = match info.addr().clone() {
            ConnectionAddr::Tcp(host, port) => (host, port, None),
            ConnectionAddr::TcpTls { insecure: true, .. } => return Err(Error::Insecure),
            ConnectionAddr::TcpTls { host, port, .. } => {
                let name = ServerName::try_from(host.clone()).map_err(|_| Error::Malformed)?;
                let config = shorthop_tls::client_config(shorthop_tls::system_roots());
                (host, port, Some((Arc::new(config).into(), name)))
            }
            _ => return Err(Error::Malformed),
        };
        Ok(Self { host, port, tls, login: info.redis_settings().clone() })
    }

    /// Connects and logs in, with no deadline of its own.
    pub(super) async fn connect(&self) -> RedisResult<(MultiplexedConnection, Driver)> {
        let stream = self.dial().await?;
        match &self.tls {
            Some((tls, name)) => self.log_in(tls.connect(name.clone(), stream).await?).await,
            None => self.log_in(stream).await,
        }
    }

    async fn dial(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect((self.host.as_str(), self.port)).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    async fn log_in(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> RedisResult<(MultiplexedConnection, Driver)> {
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (connection, driver) =
            MultiplexedConnection::new_with_config(&self.login, stream, config).await?;
        Ok((connection, Box::pin(driver)))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
