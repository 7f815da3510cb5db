//! Running work on a pooled connection to either database.

mod address;
mod connection;
mod insert;
mod metrics;
mod one_of;
mod patience;
mod postgres;
mod sql;
mod sqlite;

use std::any::Any;
use std::time::{Duration, Instant};

use deadpool::managed::{Object, Pool, PoolError};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use tokio::sync::oneshot;

pub(crate) use self::address::Address;
pub(crate) use self::connection::{Connection, Scope};
pub(crate) use self::insert::{Insert, Value};
pub(crate) use self::one_of::{OneOf, one_of};
pub(crate) use self::sql::Sql;
pub(crate) use self::sqlite::File as SqliteFile;
use crate::error::{Error, Result};

/// How long work waits for a free connection.
const POOL_WAIT: Duration = Duration::from_secs(5);

/// How long a write waits for its turn, in all: in a queue, for SQLite's connection and for its
/// lock. The margin lets its failure be reported within 15 s.
pub(crate) const WRITE_WAIT: Duration = Duration::from_millis(14_500);

/// The rest between two writes of a long series, in which another process gets SQLite's lock.
pub(crate) const WRITE_PAUSE: Duration = Duration::from_millis(15);

/// One for the change feed and readiness, and one for the links that visitors are waiting for.
const KEPT_BACK: usize = 2;

/// How many values one `IN (…)` list gets.
pub(crate) const LIST_LENGTH: usize = 1000;

/// Something to do with a connection: `move |db| Box::pin(async move { … })`.
pub(crate) trait Work<T>:
    for<'c> FnOnce(&'c mut Connection) -> BoxFuture<'c, Result<T>> + Send + 'static
{
}

impl<T, F> Work<T> for F where
    F: for<'c> FnOnce(&'c mut Connection) -> BoxFuture<'c, Result<T>> + Send + 'static
{
}

/// What any work gives. With that, the code that runs work is compiled once, and not for each query.
type Output = Box<dyn Any + Send>;

#[derive(Clone, Debug)]
pub(crate) struct Database {
    readers: Pool<Address>,
    /// Kept back from the pool's size for [`Self::read_urgent`], unless there is only one.
    urgent: Option<Pool<Address>>,
    /// SQLite has one writer at a time. Queueing for one connection is fair; its lock is not.
    sqlite_writer: Option<Pool<Address>>,
}

impl Database {
    pub(crate) fn new(url: &str, pool_size: usize) -> Result<Self> {
        Self::at(Address::parse(url)?, pool_size)
    }

    pub(crate) fn at(address: Address, pool_size: usize) -> Result<Self> {
        let pool = |size, wait| {
            let builder = Pool::builder(address.clone()).runtime(deadpool::Runtime::Tokio1);
            // The connection used last has the warmest caches.
            let builder = builder.queue_mode(deadpool::managed::QueueMode::Lifo);
            builder.max_size(size).wait_timeout(Some(wait)).build().map_err(Error::unavailable)
        };
        let sqlite_writer = match address {
            Address::Sqlite(_) => Some(pool(1, WRITE_WAIT)?),
            Address::Postgres(_) => None,
        };
        let kept_back = KEPT_BACK.min(pool_size / 2);
        let urgent = (kept_back > 0).then(|| pool(kept_back, POOL_WAIT)).transpose()?;
        Ok(Self { readers: pool(pool_size - kept_back, POOL_WAIT)?, urgent, sqlite_writer })
    }

    pub(crate) fn address(&self) -> &Address {
        self.readers.manager()
    }

    /// Runs statements that each see the latest commit.
    pub(crate) async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.run(&self.readers, Scope::Statements, work).await
    }

    /// [`Self::read`] for a quick query that must never wait behind other work.
    pub(crate) async fn read_urgent<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.run(self.urgent.as_ref().unwrap_or(&self.readers), Scope::Statements, work).await
    }

    /// Runs statements that all see one moment.
    pub(crate) async fn snapshot<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.run(&self.readers, Scope::Snapshot, work).await
    }

    /// Runs a transaction, which commits if `work` returns `Ok`.
    pub(crate) async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.write_by(Instant::now() + WRITE_WAIT, work).await
    }

    /// [`Self::write`], which on SQLite fails if it cannot begin by `deadline`.
    pub(crate) async fn write_by<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl Work<T>,
    ) -> Result<T> {
        self.run(self.sqlite_writer.as_ref().unwrap_or(&self.readers), Scope::Write(deadline), work)
            .await
    }

    async fn run<T: Send + 'static>(
        &self,
        pool: &Pool<Address>,
        scope: Scope,
        work: impl Work<T>,
    ) -> Result<T> {
        let work: Box<dyn Work<Output>> =
            Box::new(|db| work(db).map_ok(|output| Box::new(output) as Output).boxed());
        let output = self.borrow_and_run(pool, scope, work).await?;
        Ok(*output.downcast().expect("this is what the work gave"))
    }

    /// An `async fn` would be compiled again in every crate that awaits it.
    fn borrow_and_run<'a>(
        &'a self,
        pool: &'a Pool<Address>,
        scope: Scope,
        work: Box<dyn Work<Output>>,
    ) -> BoxFuture<'a, Result<Output>> {
        Box::pin(async move {
            let connection = match scope {
                Scope::Write(deadline) if self.sqlite_writer.is_some() => {
                    let connection = tokio::time::timeout_at(deadline.into(), borrow(pool)).await;
                    connection.map_err(|_| Error::unavailable(NONE_FREE))??
                }
                _ => borrow(pool).await?,
            };
            self.run_on(connection, scope, work).await
        })
    }

    /// Work gets a task of its own, so that it finishes even if its caller is dropped. On SQLite
    /// that is the connection's thread, on which a whole transaction runs without a further switch.
    async fn run_on(
        &self,
        connection: Object<Address>,
        scope: Scope,
        work: Box<dyn Work<Output>>,
    ) -> Result<Output> {
        let (thread, (reply, result)) = (connection.thread(), oneshot::channel());
        let database = self.clone();
        let whole = async move {
            let mut borrowed = Borrowed(Some(connection), database);
            let Some(connection) = &mut borrowed.0 else { return };
            let result = connection.run(scope, work).await;
            // Back in the pool first, so that the caller's next query finds it.
            drop(borrowed);
            reply.send(result).ok();
        };
        match thread {
            Some(thread) => thread.run(Box::pin(whole)),
            None => drop(tokio::spawn(whole)),
        }
        result.await.map_err(|_| Error::query("the work panicked, or the program is stopping"))?
    }
}

const NONE_FREE: &str = "no connection became free in time";

async fn borrow(pool: &Pool<Address>) -> Result<Object<Address>> {
    pool.get().await.map_err(|error| match error {
        PoolError::Backend(error) => error,
        PoolError::Timeout(_) => Error::unavailable(NONE_FREE),
        other => Error::unavailable(other),
    })
}

/// Closes a connection that may be inside a transaction, rather than return it with its locks.
struct Borrowed(Option<Object<Address>>, Database);

impl Drop for Borrowed {
    fn drop(&mut self) {
        let is_spoilt = |it: &Object<Address>| std::thread::panicking() || !it.is_reusable();
        if let Some(connection) = self.0.take().filter(is_spoilt) {
            // After a failover the idle ones are dead too, and each would cost a wait to find out.
            if connection.is_lost() {
                for pool in [&self.1.readers].into_iter().chain(&self.1.urgent) {
                    pool.retain(|_, _| false);
                }
            }
            drop(Object::take(connection));
        }
    }
}
