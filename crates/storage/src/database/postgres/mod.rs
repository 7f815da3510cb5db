//! Connecting to PostgreSQL, as libpq would with the same URL and environment.

mod keywords;
mod password_file;
mod race;
mod search;
mod session;
mod settings;
mod tls;
mod url;
mod verifier;

use std::ffi::OsString;
use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use self::keywords::Keywords;
use self::search::Findings;
use self::session::Failure;
pub(super) use self::session::{Canceller, Session};
use self::settings::{Host, Settings};
use self::tls::Mode;
use self::url::Url;
use crate::error::{Error, Result};

/// The limit frees the snapshot of a process that is suspended or cut off. An export's longest
/// pause is shorter.
pub(super) const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
    SET LOCAL idle_in_transaction_session_timeout = '90s'";

/// The limits are set per transaction, which a pooler passes on. The second frees the locks of a
/// node that is cut off in the middle of one.
pub(super) const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL statement_timeout = '9s'; SET LOCAL idle_in_transaction_session_timeout = '5s'";

/// The servers that a URL names.
pub(crate) struct Server {
    settings: Settings,
    findings: Findings,
    /// For each host, how `sslmode=prefer` last turned out. Only a change is logged.
    encryption: Mutex<Vec<Encryption>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encryption {
    Tls,
    NotOffered,
    Failed,
}

impl Server {
    /// `url` is what follows `postgres://`.
    pub(super) fn parse(url: &str, environment: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let keywords = Url::parse(url).and_then(|url| Keywords::gather(url, environment));
        let settings = keywords.and_then(|it| Settings::new(&it)).map_err(Error::Url)?;
        let encryption = Mutex::new(vec![Encryption::Tls; settings.hosts.len()]);
        Ok(Self { settings, findings: Findings::default(), encryption })
    }

    async fn connect_to_address(
        &self,
        at: usize,
        address: Option<IpAddr>,
    ) -> Result<Session, String> {
        let Settings { hosts, tls, wanted, .. } = &self.settings;
        let config = self.config_for(&hosts[at], address).await;
        let began_tls = Arc::new(AtomicBool::new(false));
        let open = |mode| {
            let (mut config, connector) = (config.clone(), tls.connector(Arc::clone(&began_tls)));
            async move { Session::open(config.ssl_mode(mode), connector, *wanted).await }
        };
        let note = |encryption, cause: &str| self.note(at, address, encryption, cause);
        // libpq never encrypts a Unix socket.
        let mode = if address.is_some() { tls.mode } else { Mode::Disable };
        let first = open(match mode {
            Mode::Disable | Mode::Allow => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => SslMode::Require,
        });
        match (first.await, mode, began_tls.load(Ordering::Relaxed)) {
            (Ok(session), Mode::Prefer, true) => {
                note(Encryption::Tls, "");
                Ok(session)
            }
            (Ok(session), Mode::Prefer, false) => {
                note(Encryption::NotOffered, "the server does not offer TLS");
                Ok(session)
            }
            (Err(Failure::Refused(cause) | Failure::Broken(cause)), Mode::Prefer, true) => {
                let second = open(SslMode::Disable).await;
                second.inspect(|_| note(Encryption::Failed, &cause)).map_err(|again| {
                    match again.to_string() {
                        again if again == cause => cause,
                        again => format!("{cause}; and without TLS: {again}"),
                    }
                })
            }
            (Err(first), Mode::Allow, _) => {
                open(SslMode::Require).await.map_err(|_| first.to_string())
            }
            (result, ..) => result.map_err(|failure| failure.to_string()),
        }
    }

    async fn config_for(&self, host: &Host, address: Option<IpAddr>) -> Config {
        let mut config = self.settings.config.clone();
        config.host(&host.name).port(host.port).ssl_negotiation(self.settings.tls.negotiation);
        if let Some(address) = address {
            config.hostaddr(address);
        }
        if let Some(file) = &self.settings.password_file {
            let (user, port) = (config.get_user().unwrap_or_default(), host.port.to_string());
            let wanted = [host.listed_name(), &port, config.get_dbname().unwrap_or(user), user];
            if let Some(password) = file.password(wanted).await {
                config.password(password);
            }
        }
        config
    }

    fn note(&self, at: usize, address: Option<IpAddr>, encryption: Encryption, cause: &str) {
        let before = std::mem::replace(&mut self.encryption.lock()[at], encryption);
        if encryption == before || encryption == Encryption::Tls {
            return;
        }
        let Settings { hosts, hides_names, .. } = &self.settings;
        let host = if *hides_names { "…".to_owned() } else { hosts[at].to_string() };
        let message = "the connection to PostgreSQL is not encrypted; sslmode=require forbids that";
        if encryption == Encryption::NotOffered && address.is_some_and(|it| it.is_loopback()) {
            tracing::info!(host, cause, "{message}");
        } else {
            tracing::warn!(host, cause, "{message}");
        }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { hosts, config, hides_names, .. } = &self.settings;
        if *hides_names {
            return f.write_str("postgres://… (write an @ in a password as %40)");
        }
        let name = config.get_dbname().unwrap_or_default();
        write!(f, "postgres://{}/{name}", itertools::join(hosts, ","))
    }
}

#[cfg(test)]
mod tests;
