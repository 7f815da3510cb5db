//! Which database a URL names, and how the pool connects to it.

use std::fmt;
use std::sync::Arc;

use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};

use super::connection::{Connection, Driver};
use super::{postgres, sqlite};
use crate::error::{Error, Result};

#[derive(Clone)]
pub(crate) enum Address {
    Sqlite(Arc<sqlite::File>),
    Postgres(Arc<postgres::Server>),
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let url = shorthop_domain::trim_pasted(url);
        Ok(match url.split_once("://") {
            Some(("postgres" | "postgresql", rest)) => {
                let server = postgres::Server::parse(rest, |name| std::env::var_os(name))?;
                Self::Postgres(Arc::new(server))
            }
            _ => Self::Sqlite(Arc::new(sqlite::File::parse(url)?)),
        })
    }
}

impl Manager for Address {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        Ok(Connection::new(match self {
            Self::Sqlite(file) => Driver::Sqlite(Box::new(sqlite::connect(file).await?)),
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
            Self::Sqlite(file) => file.fmt(f),
            Self::Postgres(server) => server.fmt(f),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
