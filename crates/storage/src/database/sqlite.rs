//! Connecting to SQLite.

use std::sync::Arc;
use std::time::{Duration, Instant};

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use diesel_async::sync_connection_wrapper::{SpawnBlocking, SyncConnectionWrapper};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::error::{Error, Result};

/// How long a write waits for another's lock.
pub(super) const LOCK_WAIT: Duration = Duration::from_secs(15);

/// `synchronous = FULL` makes a commit survive a power cut. Rarer checkpoints write a busy page
/// back once rather than many times.
const PRAGMAS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA wal_autocheckpoint = 8000;
    PRAGMA journal_size_limit = 67108864;";

pub(crate) type AsyncSqlite = SyncConnectionWrapper<SqliteConnection, OnThisThread>;

pub(super) async fn connect(path: Arc<str>) -> Result<AsyncSqlite> {
    let open = move || open(&path).map_err(|cause| Error::unavailable(format!("{path}: {cause}")));
    let connection = tokio::task::spawn_blocking(open).await.map_err(Error::unavailable)??;
    Ok(SyncConnectionWrapper::with_runtime(connection, OnThisThread))
}

fn open(path: &str) -> Result<SqliteConnection, Box<dyn std::error::Error>> {
    let mut connection = SqliteConnection::establish(path)?;
    connection.batch_execute(&format!("PRAGMA busy_timeout = {}", LOCK_WAIT.as_millis()))?;
    // The switch to WAL ignores the busy timeout when several processes create the file together.
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        match connection.batch_execute(PRAGMAS) {
            Err(error) if error.to_string().contains("locked") && Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(10));
            }
            result => return Ok(result.map(|()| connection)?),
        }
    }
}

/// Runs each statement where it stands: all work on SQLite is on a blocking thread already.
pub(crate) struct OnThisThread;

impl SpawnBlocking for OnThisThread {
    fn spawn_blocking<'a, R: Send + 'static>(
        &mut self,
        task: impl FnOnce() -> R + Send + 'static,
    ) -> BoxFuture<'a, Result<R, Box<dyn std::error::Error + Send + Sync>>> {
        std::future::ready(Ok(task())).boxed()
    }

    fn get_runtime() -> Self {
        Self
    }
}
