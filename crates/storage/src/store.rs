//! Opening a database.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use jiff::Timestamp;
use prometheus_client::registry::Registry;

use crate::create::CreateQueue;
use crate::database::{Address, Database};
use crate::domains::Directory;
use crate::error::{Error, Result};
use crate::migrate;

/// An open, migrated database. It displays as its address, without a password.
#[derive(Clone)]
pub struct Store {
    pub(crate) database: Database,
    pub(crate) creates: CreateQueue,
    pub(crate) domains: Arc<Directory>,
    clock: Clock,
}

/// How to open a [`Store`].
#[derive(Clone)]
pub struct StoreOptions {
    pool_size: NonZeroUsize,
    must_exist: bool,
    migrates: bool,
    clock: Clock,
}

type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

impl Store {
    /// Opens an SQLite path or a `postgres://` URL, creating and migrating what is needed.
    pub async fn open(url: &str) -> Result<Self> {
        StoreOptions::default().open(url).await
    }

    /// The time, to the millisecond that is stored. Whatever is built on a store reads it here.
    pub fn now(&self) -> Timestamp {
        crate::schema::time((self.clock)().as_millisecond())
    }

    /// Adds the use of the connection pools to `registry`.
    pub fn register_metrics(&self, registry: &mut Registry) {
        registry.register_collector(Box::new(self.database.clone()));
    }
}

impl StoreOptions {
    /// The most connections to PostgreSQL, or the most readers of SQLite. The default is 10.
    #[must_use]
    pub fn pool_size(self, pool_size: NonZeroUsize) -> Self {
        Self { pool_size, ..self }
    }

    /// Refuses to create a file or tables, for work on which a mistyped path would seem to succeed.
    #[must_use]
    pub fn must_exist(self, must_exist: bool) -> Self {
        Self { must_exist, ..self }
    }

    /// Refuses to create or to migrate anything.
    #[doc(hidden)]
    #[must_use]
    pub fn as_it_is(self) -> Self {
        Self { must_exist: true, migrates: false, ..self }
    }

    /// Replaces the system's clock, so that a test need not wait.
    #[must_use]
    pub fn clock(self, now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(now), ..self }
    }

    /// Opens the database, as [`Store::open`] does.
    pub async fn open(self, url: &str) -> Result<Store> {
        let database = Database::new(url, self.pool_size.get())?;
        migrate::check_encoding(&database).await?;
        if self.must_exist {
            let address = database.address();
            if matches!(address, Address::Sqlite(file) if !file.path().exists()) {
                return Err(Error::NoFile(address.to_string()));
            }
            if migrate::is_new(&database).await? {
                return Err(Error::NoTables(address.to_string()));
            }
        }
        match self.migrates {
            true => migrate::run(&database, migrate::MIGRATIONS).await?,
            false => migrate::check_current(&database).await?,
        }
        let creates = CreateQueue::start(database.clone());
        Ok(Store { creates, database, domains: Arc::default(), clock: self.clock })
    }
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self {
            pool_size: NonZeroUsize::MIN.saturating_add(9),
            must_exist: false,
            migrates: true,
            clock: Arc::new(Timestamp::now),
        }
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.database.address().fmt(f)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Store({self})")
    }
}

impl fmt::Debug for StoreOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreOptions").field("pool_size", &self.pool_size).finish_non_exhaustive()
    }
}
