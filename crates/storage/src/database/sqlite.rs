//! Connecting to SQLite.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use diesel_async::sync_connection_wrapper::{SpawnBlocking, SyncConnectionWrapper};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;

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

/// A connection's own thread, which ends with it. tokio's blocking pool would pass the work from
/// one thread to the next, each with a cold stack and a heap of its own.
#[derive(Clone)]
pub(super) struct Thread(mpsc::Sender<(Handle, BoxFuture<'static, ()>)>);

impl Thread {
    pub(super) fn start() -> Result<Self> {
        let (sender, queue) = mpsc::channel::<(Handle, BoxFuture<'static, ()>)>();
        let serve = move || queue.iter().for_each(|(runtime, work)| runtime.block_on(work));
        let thread = std::thread::Builder::new().name("sqlite".into()).spawn(serve);
        thread.map(|_| Self(sender)).map_err(Error::unavailable)
    }

    /// If the thread has gone, `work` is dropped, which its caller notices.
    pub(super) fn run(self, work: BoxFuture<'static, ()>) {
        self.0.send((Handle::current(), work)).ok();
    }
}

/// Runs each statement where it stands, which is on the connection's [`Thread`].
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
