//! Which database a URL names, and how the pool connects to it.

use std::fmt;
use std::sync::Arc;

use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};

use super::connection::{Connection, Driver};
use super::sqlite::Thread;
use super::{postgres, sqlite};
use crate::error::{Error, Result};

#[derive(Clone)]
pub(crate) enum Address {
    Sqlite(Arc<str>),
    Postgres(Arc<postgres::Server>),
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let url = shorthop_domain::trim_pasted(url);
        let path = match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => {
                return Ok(Self::Postgres(Arc::new(postgres::Server::parse(url)?)));
            }
            Some(("sqlite", path)) => path,
            // Not echoed, since it may hold a password.
            Some(_) => return Err(Error::Url("give an SQLite path or a postgres:// URL".into())),
            None => url.strip_prefix("sqlite:").unwrap_or(url),
        };
        if path.is_empty() || path.contains(":memory:") {
            return Err(Error::Url("SQLite needs the path of a file".into()));
        }
        let has_credentials = path.split_once('@').is_some_and(|(start, _)| start.contains(':'));
        if has_credentials
            || ["dbname=", "password=", "postgres:"].iter().any(|it| path.contains(it))
        {
            return Err(Error::Url("write PostgreSQL's settings as a postgres:// URL".into()));
        }
        Ok(Self::Sqlite(path.into()))
    }
}

impl Manager for Address {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        Ok(Connection::new(match self {
            Self::Sqlite(path) => {
                Driver::Sqlite(Box::new(sqlite::connect(Arc::clone(path)).await?), Thread::start()?)
            }
            Self::Postgres(server) => Driver::Postgres(Box::new(server.connect().await?)),
        }))
    }

    /// No ping: a connection that the server closed is known to be closed without one.
    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        connection.is_reusable().then_some(()).ok_or(RecycleError::message("closed"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.fmt(f),
            Self::Postgres(server) => server.fmt(f),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
