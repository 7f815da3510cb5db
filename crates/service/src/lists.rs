//! This node's copy of the blocklist, loaded from the database.

use std::sync::Arc;

use arc_swap::ArcSwap;
use jiff::SignedDuration;
use shorthop_blocklist::{Blocklist, BlocklistBuilder};
use shorthop_domain::Destination;
use shorthop_storage::{FeedRecord, Store, Timeline};
use tokio::sync::Mutex;

use crate::Shortener;
use crate::error::{Error, Result};
use crate::views::Safety;

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(48);

#[derive(Debug, Default)]
pub(crate) struct SharedLists {
    current: ArcSwap<Lists>,
    loading: Mutex<()>,
}

#[derive(Debug, Default)]
pub(crate) struct Lists {
    pub(crate) blocklist: Arc<Blocklist>,
    pub(crate) feeds: Vec<FeedRecord>,
    /// On another, the same revisions may stand for other texts.
    timeline: Timeline,
}

impl SharedLists {
    pub(crate) fn contains(&self, destination: &Destination) -> bool {
        self.current.load().blocklist.lists(destination)
    }

    pub(crate) fn current(&self) -> Arc<Lists> {
        self.current.load_full()
    }

    /// Catches up with the database. Requests go on using the old list while the new one is built.
    pub(crate) async fn refresh(&self, store: &Store) -> Result<Arc<Lists>> {
        let _alone = self.loading.lock().await;
        let (old, timeline) = (self.current(), Timeline::of(store).await?);
        let feeds = store.feeds().await?;
        let lists = if timeline == old.timeline && revisions(&feeds) == revisions(&old.feeds) {
            Lists { blocklist: Arc::clone(&old.blocklist), feeds, timeline }
        } else {
            let (feeds, builder) =
                store.read_feeds(Blocklist::builder(), BlocklistBuilder::add).await?;
            let built = tokio::task::spawn_blocking(|| builder.build()).await;
            Lists { blocklist: Arc::new(built.map_err(|_| Error::overloaded())?), feeds, timeline }
        };
        self.current.store(Arc::new(lists));
        Ok(self.current())
    }
}

impl Lists {
    /// Whether `host` is listed, or might be by a feed that has not loaded.
    ///
    /// Only the feeds can say that a host has been dropped, so with none at all it might be too.
    pub(crate) fn may_list(&self, host: &str) -> bool {
        self.feeds.is_empty()
            || self.feeds.iter().any(|feed| feed.revision.is_none())
            || self.blocklist.lists_host(host)
    }
}

impl Shortener {
    /// The size and freshness of the blocklist in this node's memory.
    pub fn safety(&self) -> Safety {
        let (lists, now) = (self.0.blocklist.current(), self.store().now());
        let is_fresh = |feed: &FeedRecord| {
            // A wrong clock may have put it far in the future, where it would stay fresh.
            feed.updated_at.is_some_and(|at| now.duration_since(at).abs() <= STALE_AFTER)
        };
        Safety {
            domains: lists.blocklist.len() as u64,
            updated_at: lists.feeds.iter().filter_map(|feed| feed.updated_at).max(),
            fresh: lists.feeds.iter().all(is_fresh),
        }
    }
}

fn revisions(feeds: &[FeedRecord]) -> Vec<i64> {
    feeds.iter().filter_map(|feed| feed.revision).collect()
}
