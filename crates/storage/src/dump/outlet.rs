//! Where a dump's pages go. While its snapshot is open SQLite's log can only grow, and PostgreSQL
//! keeps every dead row, so the receiver may not take as long as it likes.

use std::time::Duration;

use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, timeout};

use super::Record;
use crate::error::{Error, Result};

/// The longest pause, and how far a slow receiver may fall behind in all.
const PATIENCE: Duration = Duration::from_secs(60);

/// What a receiver may take over each page for as long as it likes.
const TIME_PER_PAGE: Duration = Duration::from_millis(100);

pub(super) struct Outlet {
    pages: Sender<Vec<Record>>,
    patience_left: Duration,
}

impl Outlet {
    pub(super) fn new(pages: Sender<Vec<Record>>) -> Self {
        Self { pages, patience_left: PATIENCE }
    }

    pub(super) async fn send(&mut self, page: Vec<Record>) -> Result<()> {
        let (began, allowed) = (Instant::now(), PATIENCE.min(self.patience_left + TIME_PER_PAGE));
        let sent = timeout(allowed, self.pages.send(page)).await.map_err(|_| {
            Error::query(
                "the export is incomplete: it was read too slowly for the database to keep its \
                 snapshot. Write it to a file first",
            )
        });
        self.patience_left = allowed.saturating_sub(began.elapsed());
        sent?.map_err(Error::query)
    }
}

#[cfg(test)]
mod tests {
    use shorthop_testkit::{TestDatabase, on_each_database};
    use tokio::sync::{mpsc, oneshot};

    use super::*;
    use crate::Store;
    use crate::dump::{Extent, snapshot};

    /// How many of 2,000 pages go to a receiver that takes `millis` over each.
    async fn pages_sent(millis: u64) -> usize {
        let (pages, mut received) = mpsc::channel(1);
        tokio::spawn(async move {
            while received.recv().await.is_some() {
                tokio::time::sleep(Duration::from_millis(millis)).await;
            }
        });
        let (mut outlet, mut sent) = (Outlet::new(pages), 0);
        while sent < 2000 && outlet.send(Vec::new()).await.is_ok() {
            sent += 1;
        }
        sent
    }

    #[tokio::test(start_paused = true)]
    async fn a_receiver_may_be_slow_but_may_not_stall_or_trickle() {
        assert_eq!(pages_sent(100).await, 2000);
        assert!((60..=63).contains(&pages_sent(1100).await));
        assert_eq!((pages_sent(59_000).await, pages_sent(61_000).await), (3, 2));
    }

    on_each_database!(a_dump_that_is_not_read_gives_its_snapshot_up);

    async fn a_dump_that_is_not_read_gives_its_snapshot_up(db: TestDatabase) {
        let one = crate::StoreOptions::default().pool_size(std::num::NonZeroUsize::MIN);
        let store: Store = one.open(db.url()).await.unwrap();
        let (pages, _unread) = mpsc::channel(1);
        pages.send(Vec::new()).await.unwrap();
        let outlet = Outlet { pages, patience_left: Duration::ZERO };
        let sent = snapshot::send_to(&store, Extent::Everything, oneshot::channel().0, outlet);
        let error = sent.await.unwrap_err().to_string();
        assert!(error.contains("read too slowly"), "{error}");
        // The only connection is free again, and can begin a transaction.
        let (pages, _room) = mpsc::channel(1);
        store.dump(Extent::Everything, pages).await.unwrap();
    }
}
