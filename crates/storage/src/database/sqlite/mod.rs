//! Connecting to SQLite.

mod file;
mod location;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use diesel_async::SimpleAsyncConnection;
use diesel_async::sync_connection_wrapper::{SpawnBlocking, SyncConnectionWrapper};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;

pub(crate) use self::file::File;
use self::file::Logs;
use crate::error::{Error, Result};

/// How long a connection waits for another's lock, unless a write has less time left.
const LOCK_WAIT: Duration = Duration::from_secs(15);

/// `synchronous = FULL` makes a commit survive a power cut. Rarer checkpoints write a busy page
/// back once rather than many times. The read opens the log of a new file.
const PRAGMAS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA wal_autocheckpoint = 8000;
    PRAGMA journal_size_limit = 67108864;
    SELECT count(*) FROM sqlite_schema;";

pub(crate) type AsyncSqlite = SyncConnectionWrapper<SqliteConnection, OnThisThread>;

/// One connection to SQLite.
pub(super) struct Session {
    pub(super) connection: AsyncSqlite,
    pub(super) thread: Thread,
    file: Arc<File>,
    logs: Arc<Logs>,
}

pub(super) async fn connect(file: &Arc<File>) -> Result<Session> {
    let file = Arc::clone(file);
    let connect = move || {
        let failed = |cause| Error::unavailable(format!("{file}: {cause}"));
        let (connection, logs) = file.open(|uri| open(uri).map_err(failed))?;
        let connection = SyncConnectionWrapper::with_runtime(connection, OnThisThread);
        Ok(Session { connection, thread: Thread::start()?, file, logs })
    };
    tokio::task::spawn_blocking(connect).await.map_err(Error::unavailable)?
}

/// Takes the write lock, waiting for it until `deadline`.
pub(super) fn begin_write(deadline: Instant) -> String {
    let left = deadline.saturating_duration_since(Instant::now());
    format!("PRAGMA busy_timeout = {}; BEGIN IMMEDIATE", left.as_millis() + 1)
}

impl Session {
    /// Fails if the file is no longer where it was opened.
    pub(super) fn check_file(&self) -> Result<()> {
        self.file.check(Some(&self.logs))
    }

    /// [`Self::check_file`] outside a transaction, where what was committed can be saved.
    pub(super) async fn check_or_rescue_file(&mut self) -> Result<()> {
        let checked = self.check_file();
        if let Err(error) = &checked
            && self.file.claim_rescue(&self.logs)
        {
            tracing::error!(%error, "no more is read or written");
            let wait = LOCK_WAIT.as_millis();
            let empty = format!("PRAGMA busy_timeout = {wait}; PRAGMA wal_checkpoint(TRUNCATE)");
            if let Err(error) = self.connection.batch_execute(&empty).await {
                tracing::error!(%error, "the latest commits are only in the -wal file");
            }
        }
        checked
    }
}

fn open(uri: &str) -> Result<SqliteConnection, Box<dyn std::error::Error>> {
    let mut connection = SqliteConnection::establish(uri)?;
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
    fn start() -> Result<Self> {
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
