//! Writing a great deal without starving the servers that use the same database.

use std::time::Duration;

use tokio::time::Instant;

use crate::Store;
use crate::database::{Address, Work};
use crate::error::Result;

/// SQLite's lock has no queue. A process that waits for it looks again every 100 ms at the longest,
/// so it is sure to notice a gap of this length.
const GAP: Duration = Duration::from_millis(110);

/// A run of large transactions, with room between them for everyone else's.
#[derive(Debug)]
pub struct Loader {
    pub(super) store: Store,
    resume_at: Instant,
}

impl Loader {
    /// Starts a run.
    pub fn new(store: &Store) -> Self {
        Self { store: store.clone(), resume_at: Instant::now() }
    }

    /// Runs `work` as the next transaction, or on a snapshot unless it `writes`.
    pub(crate) async fn run<T: Send + 'static>(
        &mut self,
        writes: bool,
        work: impl Work<T>,
    ) -> Result<T> {
        let database = &self.store.database;
        if !writes {
            return database.snapshot(work).await;
        }
        if !matches!(database.address(), Address::Sqlite(_)) {
            return database.write(work).await;
        }
        tokio::time::sleep_until(self.resume_at).await;
        let written = database.write(move |db| {
            Box::pin(async move {
                db.enlarge_cache().await?;
                work(db).await
            })
        });
        let result = written.await;
        self.resume_at = Instant::now() + GAP;
        result
    }
}
