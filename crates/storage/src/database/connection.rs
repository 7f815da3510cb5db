//! A connection that runs any diesel query which is valid on both databases.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use diesel::QueryResult;
use diesel::result::DatabaseErrorKind;
use diesel_async::methods::{ExecuteDsl, LoadQuery};
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt, TryStreamExt};
use tokio::time::timeout;

use super::postgres::Canceller;
use super::sqlite::{AsyncSqlite, Thread};
use super::{Work, postgres, sqlite};
use crate::error::{Error, Result};

/// How long we wait for PostgreSQL's answer to one statement. SQLite cannot go silent.
const ANSWER_WAIT: Duration = Duration::from_secs(10);

/// When a read is cancelled. The server's answer to that shows that it is slow and not silent.
const READ_TIME: Duration = Duration::from_secs(9);

pub(crate) struct Connection {
    driver: Driver,
    in_transaction: bool,
    lost: bool,
    /// A request to cancel may arrive late, and would then stop some other statement.
    cancelled: bool,
    has_large_cache: bool,
    limit: Limit,
}

/// What happens to a statement that PostgreSQL is slow to answer.
#[derive(Clone, Copy)]
enum Limit {
    /// We cancel it, which costs a quick read nothing and needs no state in a pooler.
    Cancel,
    /// The server ends it. A `COMMIT` that we cancelled while it waited for a synchronous standby
    /// would be reported as a success.
    Wait,
    None,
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

/// Expands one expression for each driver, and sorts its errors.
macro_rules! on_driver {
    ($self:ident, |$driver:ident| $statement:expr) => {
        async move {
            let answer = match &mut $self.driver {
                Driver::Sqlite(session) => {
                    let $driver = &mut session.connection;
                    Some($statement.await)
                }
                Driver::Postgres(session) => {
                    let $driver = &mut session.connection;
                    $self.limit.apply($statement, &session.canceller, &mut $self.cancelled).await
                }
            };
            $self.interpret(answer)
        }
        .boxed()
    };
}

impl Limit {
    /// The answer, unless the server is silent.
    async fn apply<T>(
        self,
        statement: impl Future<Output = T>,
        canceller: &Arc<Canceller>,
        cancelled: &mut bool,
    ) -> Option<T> {
        let mut statement = pin!(statement);
        match self {
            Self::None => Some(statement.await),
            Self::Wait => timeout(ANSWER_WAIT, statement).await.ok(),
            Self::Cancel => {
                if let Ok(answer) = timeout(READ_TIME, &mut statement).await {
                    return Some(answer);
                }
                *cancelled = true;
                Arc::clone(canceller).cancel();
                timeout(ANSWER_WAIT - READ_TIME, statement).await.ok()
            }
        }
    }
}

impl Connection {
    pub(super) fn new(driver: Driver) -> Self {
        Self {
            driver,
            in_transaction: false,
            lost: false,
            cancelled: false,
            has_large_cache: false,
            limit: Limit::Cancel,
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
        self.limit = Limit::None;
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

    pub(super) async fn run<T>(&mut self, scope: Scope, work: impl Work<T>) -> Result<T> {
        self.check_file().await?;
        self.limit = Limit::Cancel;
        match scope {
            Scope::Statements => work(self).await,
            Scope::Snapshot => {
                self.transact(self.dialect("BEGIN", postgres::BEGIN_SNAPSHOT), work).await
            }
            Scope::Write(deadline) => {
                self.limit = Limit::Wait;
                let on_sqlite = sqlite::begin_write(deadline);
                let begin = self.dialect(&*on_sqlite, postgres::BEGIN_WRITE);
                let result = self.transact(begin, work).await;
                self.check_file().await?;
                result
            }
        }
    }

    async fn transact<T>(&mut self, begin: &str, work: impl Work<T>) -> Result<T> {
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
        } else if !self.lost {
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
        self.lost
    }

    pub(super) fn is_reusable(&self) -> bool {
        let ended = matches!(&self.driver, Driver::Postgres(session) if session.has_ended());
        !(self.in_transaction || self.lost || self.cancelled || ended)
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
            Some(Err(error)) if self.cancelled => {
                return Err(Error::unavailable(format!("a read took over {READ_TIME:?}: {error}")));
            }
            Some(Err(error)) => return Err(Error::query(error)),
            None => format!("no answer within {ANSWER_WAIT:?}"),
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
