//! Connecting to PostgreSQL.

use std::fmt;
use std::time::Duration;

use diesel_async::AsyncPgConnection;
use percent_encoding::percent_decode_str;
use tokio::task::JoinHandle;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::postgres_tls::Tls;
use crate::error::{Error, Result};

const CONNECT_WAIT: Duration = Duration::from_secs(5);
/// Gateways silently forget a connection that is idle for a few minutes.
const KEEPALIVE_AFTER: Duration = Duration::from_secs(60);

pub(super) const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// The limits are set per transaction, which a pooler passes on. The second frees the locks of a
/// node that is cut off in the middle of one.
pub(super) const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL statement_timeout = '9s'; SET LOCAL idle_in_transaction_session_timeout = '5s'";

pub(crate) struct Server {
    config: Config,
    tls: Tls,
}

pub(crate) struct Session {
    pub(super) connection: AsyncPgConnection,
    socket: JoinHandle<()>,
}

impl Server {
    pub(super) fn parse(url: &str) -> Result<Self> {
        // tokio-postgres knows only some of libpq's TLS settings, so we read those ourselves.
        let (start, query) = split_off_query(url);
        let (mut mode, mut root, mut others) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let decode = |value| Some(percent_decode_str(value).decode_utf8_lossy());
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = decode(value),
                Some(("sslrootcert", value)) => root = decode(value),
                _ => others.push(pair),
            }
        }
        // It would take an `@` in the query for the end of a password.
        let parsed = format!("{start}?{}", others.join("&").replace('@', "%40")).parse::<Config>();
        let mut config = parsed.map_err(|error| match query.contains('@') {
            // What looks like the query may be part of the password, so it is not quoted.
            true => Error::Url(
                "check its options, and write @ and / in a password as %40 and %2F".into(),
            ),
            false => Error::Url(with_causes(&error)),
        })?;
        if !query.contains("keepalives_idle=") {
            config.keepalives_idle(KEEPALIVE_AFTER);
        }
        if config.get_application_name().is_none() {
            config.application_name("shorthop");
        }
        Ok(Self { config, tls: Tls::new(mode.as_deref(), root.as_deref())? })
    }

    pub(super) async fn connect(&self) -> Result<Session> {
        let attempts = async {
            match (self.connect_in(self.tls.mode).await, self.tls.fallback) {
                (Err(first), Some(mode)) => self.connect_in(mode).await.or(Err(first)),
                (result, _) => result,
            }
        };
        let wait = self.config.get_connect_timeout().copied().unwrap_or(CONNECT_WAIT);
        let result = tokio::time::timeout(wait, attempts).await;
        let result = result.unwrap_or_else(|_| Err(format!("no answer within {wait:?}")));
        result.map_err(|cause| Error::unavailable(format!("{self}: {cause}")))
    }

    async fn connect_in(&self, mode: SslMode) -> Result<Session, String> {
        let mut config = self.config.clone();
        let connected = config.ssl_mode(mode).connect(self.tls.connector.clone()).await;
        let (client, socket) = connected.map_err(|error| with_causes(&error))?;
        let socket = tokio::spawn(async {
            if let Err(error) = socket.await {
                tracing::debug!(%error, "a database connection ended");
            }
        });
        let connection = AsyncPgConnection::try_from(client).await;
        Ok(Session { connection: connection.map_err(|error| with_causes(&error))?, socket })
    }
}

impl Session {
    pub(super) fn is_closed(&self) -> bool {
        self.socket.is_finished()
    }
}

/// A silent server would otherwise keep the socket open for as long as an answer is owed.
impl Drop for Session {
    fn drop(&mut self) {
        self.socket.abort();
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.as_str(),
            _ => "(socket)",
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        // A password with a bare `@` or `/` in it spills into the parts that follow.
        let parts = [host, self.config.get_dbname().unwrap_or_default()];
        match parts {
            _ if parts.iter().any(|part| part.contains('@')) => {
                f.write_str("postgres://… (write an @ in a password as %40)")
            }
            [host, name] => write!(f, "postgres://{host}:{port}/{name}"),
        }
    }
}

/// As in libpq, a `?` in the password does not begin the query.
fn split_off_query(url: &str) -> (&str, &str) {
    let authority = url.split('/').nth(2).unwrap_or_default();
    let login_end = url.find('@').filter(|_| authority.contains('@')).unwrap_or(0);
    match url[login_end..].split_once('?') {
        Some((place, query)) => (&url[..login_end + place.len()], query),
        None => (url, ""),
    }
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
