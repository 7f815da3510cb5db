//! A connection that runs any diesel query which is valid on both databases.

use std::time::Instant;

use diesel_async::methods::{ExecuteDsl, LoadQuery};
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt, TryStreamExt};

use super::patience::{Limit, Patience};
use super::sqlite::{AsyncSqlite, Thread};
use super::{Work, postgres, sqlite};
use crate::error::{Error, Result};

pub(crate) struct Connection {
    driver: Driver,
    in_transaction: bool,
    has_large_cache: bool,
    patience: Patience,
}

pub(super) enum Driver {
    Sqlite(Box<sqlite::Session>),
    Postgres(Box<postgres::Session>),
}

#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Statements,
    Snapshot,
    /// A write, which waits for SQLite's lock until the deadline.
    Write(Instant),
}

/// Expands one expression for each driver.
macro_rules! on_driver {
    ($self:ident, |$driver:ident| $statement:expr) => {
        match &mut $self.driver {
            Driver::Sqlite(session) => {
                let $driver = &mut session.connection;
                $self.patience.wait_for($statement.boxed(), None)
            }
            Driver::Postgres(session) => {
                let $driver = &mut session.connection;
                $self.patience.wait_for($statement.boxed(), Some(&session.canceller))
            }
        }
    };
}

impl Connection {
    pub(super) fn new(driver: Driver) -> Self {
        Self { driver, in_transaction: false, has_large_cache: false, patience: Patience::new() }
    }

    /// All the rows of `query`.
    pub(crate) fn load<'a, Q, T>(&'a mut self, query: Q) -> BoxFuture<'a, Result<Vec<T>>>
    where
        Q: LoadQuery<'a, AsyncSqlite, T> + LoadQuery<'a, AsyncPgConnection, T> + Send + 'a,
        T: Send + 'a,
    {
        on_driver!(self, |driver| query.internal_load(driver).and_then(TryStreamExt::try_collect))
    }

    /// The only row of `query`, if it has one.
    pub(crate) fn first<'a, Q, T>(&'a mut self, query: Q) -> BoxFuture<'a, Result<Option<T>>>
    where
        Q: LoadQuery<'a, AsyncSqlite, T> + LoadQuery<'a, AsyncPgConnection, T> + Send + 'a,
        T: Send + 'a,
    {
        self.load(query).map(|rows| Ok(rows?.into_iter().next())).boxed()
    }

    /// Runs `query` and says how many rows it changed.
    pub(crate) fn execute<'a, Q>(&'a mut self, query: Q) -> BoxFuture<'a, Result<usize>>
    where
        Q: ExecuteDsl<AsyncSqlite> + ExecuteDsl<AsyncPgConnection> + Send + 'a,
    {
        on_driver!(self, |driver| ExecuteDsl::execute(query, driver))
    }

    /// Runs statements that take no values.
    pub(crate) fn script<'a>(&'a mut self, sql: &'a str) -> BoxFuture<'a, Result<()>> {
        on_driver!(self, |driver| driver.batch_execute(sql))
    }

    /// Chooses, where the two databases share no spelling.
    pub(crate) fn dialect<T>(&self, sqlite: T, postgres: T) -> T {
        match self.driver {
            Driver::Sqlite(..) => sqlite,
            Driver::Postgres(_) => postgres,
        }
    }

    /// Lifts the time limits for the rest of this transaction.
    pub(crate) async fn take_as_long_as_needed(&mut self) -> Result<()> {
        self.patience.limit = Limit::None;
        self.script(self.dialect("", "SET LOCAL statement_timeout = 0")).await
    }

    /// Where this connection's work must run, if not on the runtime.
    pub(super) fn thread(&self) -> Option<Thread> {
        match &self.driver {
            Driver::Sqlite(session) => Some(session.thread.clone()),
            Driver::Postgres(_) => None,
        }
    }

    /// Gives SQLite room for the index pages that writing links visits. It is used as needed.
    pub(crate) async fn enlarge_cache(&mut self) -> Result<()> {
        if self.dialect(true, false) && !std::mem::replace(&mut self.has_large_cache, true) {
            self.script("PRAGMA cache_size = -32000").await?;
        }
        Ok(())
    }

    pub(super) async fn run<T>(&mut self, scope: Scope, work: Box<dyn Work<T>>) -> Result<T> {
        self.check_file().await?;
        self.patience.limit = Limit::Cancel;
        match scope {
            Scope::Statements => work(self).await,
            Scope::Snapshot => {
                self.transact(self.dialect("BEGIN", postgres::BEGIN_SNAPSHOT), work).await
            }
            Scope::Write(deadline) => {
                self.patience.limit = Limit::Wait;
                let on_sqlite = sqlite::begin_write(deadline);
                let begin = self.dialect(&*on_sqlite, postgres::BEGIN_WRITE);
                let result = self.transact(begin, work).await;
                self.check_file().await?;
                result
            }
        }
    }

    async fn transact<T>(&mut self, begin: &str, work: Box<dyn Work<T>>) -> Result<T> {
        // On PostgreSQL a statement that follows the `BEGIN` may be the one that fails.
        self.in_transaction = self.dialect(false, true);
        self.script(begin).await.map_err(|error| match error {
            Error::Query(cause) => Error::Unavailable(cause),
            other => other,
        })?;
        self.in_transaction = true;
        // The file may have gone while we waited for its lock.
        let result = match &self.driver {
            Driver::Sqlite(session) if let Err(error) = session.check_file() => Err(error),
            _ => work(self).await,
        };
        if result.is_ok() {
            self.script("COMMIT").await?;
            self.in_transaction = false;
        } else if !self.is_lost() {
            self.in_transaction = self.script("ROLLBACK").await.is_err();
        }
        result
    }

    async fn check_file(&mut self) -> Result<()> {
        match &mut self.driver {
            Driver::Sqlite(session) => session.check_or_rescue_file().await,
            Driver::Postgres(_) => Ok(()),
        }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.patience.lost
    }

    pub(super) fn is_reusable(&self) -> bool {
        let ended = matches!(&self.driver, Driver::Postgres(session) if session.has_ended());
        !(self.in_transaction || self.patience.lost || self.patience.cancelled || ended)
    }
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.dialect("SQLite", "PostgreSQL"))
    }
}
