//! A connection that runs any diesel query which is valid on both databases.

use std::time::Duration;

use diesel::QueryResult;
use diesel::result::DatabaseErrorKind;
use diesel_async::methods::{ExecuteDsl, LoadQuery};
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt, TryStreamExt};

use super::sqlite::{AsyncSqlite, Thread};
use super::{Work, postgres};
use crate::error::{Error, Result};

/// How long we wait for PostgreSQL's answer to one statement. SQLite cannot go silent.
const ANSWER_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct Connection {
    driver: Driver,
    in_transaction: bool,
    lost: bool,
    has_large_cache: bool,
    answer_wait: Duration,
}

pub(super) enum Driver {
    Sqlite(Box<AsyncSqlite>, Thread),
    Postgres(Box<postgres::Session>),
}

#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Statements,
    Snapshot,
    Write,
}

/// Expands one expression for each driver, and sorts its errors.
macro_rules! on_driver {
    ($self:ident, |$driver:ident| $statement:expr) => {
        async move {
            let answer = match &mut $self.driver {
                Driver::Sqlite(sqlite, _) => {
                    let $driver = &mut **sqlite;
                    Some($statement.await)
                }
                Driver::Postgres(session) => {
                    let $driver = &mut session.connection;
                    tokio::time::timeout($self.answer_wait, $statement).await.ok()
                }
            };
            $self.interpret(answer)
        }
        .boxed()
    };
}

impl Connection {
    pub(super) fn new(driver: Driver) -> Self {
        Self {
            driver,
            in_transaction: false,
            lost: false,
            has_large_cache: false,
            answer_wait: ANSWER_WAIT,
        }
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
        self.answer_wait = Duration::MAX;
        self.script(self.dialect("", "SET LOCAL statement_timeout = 0")).await
    }

    /// Where this connection's work must run, if not on the runtime.
    pub(super) fn thread(&self) -> Option<Thread> {
        match &self.driver {
            Driver::Sqlite(_, thread) => Some(thread.clone()),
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

    pub(super) async fn run<T>(&mut self, scope: Scope, work: impl Work<T>) -> Result<T> {
        self.answer_wait = ANSWER_WAIT;
        let begin = match scope {
            Scope::Statements => return work(self).await,
            Scope::Snapshot => self.dialect("BEGIN", postgres::BEGIN_SNAPSHOT),
            Scope::Write => self.dialect("BEGIN IMMEDIATE", postgres::BEGIN_WRITE),
        };
        self.in_transaction = true;
        self.script(begin).await.map_err(|error| match error {
            Error::Query(cause) => Error::Unavailable(cause),
            other => other,
        })?;
        let result = work(self).await;
        if result.is_ok() {
            self.script("COMMIT").await?;
            self.in_transaction = false;
        } else if !self.lost {
            self.in_transaction = self.script("ROLLBACK").await.is_err();
        }
        result
    }

    pub(super) fn is_lost(&self) -> bool {
        self.lost
    }

    pub(super) fn is_reusable(&self) -> bool {
        let closed = matches!(&self.driver, Driver::Postgres(session) if session.is_closed());
        !(self.in_transaction || self.lost || closed)
    }

    fn interpret<T>(&mut self, answer: Option<QueryResult<T>>) -> Result<T> {
        use DatabaseErrorKind::{ClosedConnection, ReadOnlyTransaction, UnableToSendCommand};
        let cause = match answer {
            Some(Ok(value)) => return Ok(value),
            // Read-only means that a failover has made this server a standby: connect anew.
            Some(Err(diesel::result::Error::DatabaseError(
                ClosedConnection | UnableToSendCommand | ReadOnlyTransaction,
                cause,
            ))) => cause.message().to_owned(),
            Some(Err(error)) => return Err(Error::query(error)),
            None => format!("no answer within {:?}", self.answer_wait),
        };
        self.lost = true;
        Err(Error::Unavailable(cause))
    }
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.dialect("SQLite", "PostgreSQL"))
    }
}
