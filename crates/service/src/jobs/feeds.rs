//! Keeping the database's copy of each feed fresh.

use std::time::Instant;

use jiff::SignedDuration;
use shorthop_blocklist::{Error as FetchError, Fetched, Fetcher, Source};
use shorthop_storage::FeedRecord;

use super::{JobOptions, StartError, TICK, repeat};
use crate::Shortener;
use crate::error::{Error, Result};

const DOWNLOAD_EVERY: SignedDuration = SignedDuration::from_hours(12);

/// Retries begin at this, and double up to an hour.
const FIRST_RETRY: SignedDuration = SignedDuration::from_secs(15);
const LONGEST_RETRY: SignedDuration = SignedDuration::from_hours(1);

pub(super) struct Feeds {
    shortener: Shortener,
    sources: Vec<Source>,
    fetcher: Fetcher,
}

impl Feeds {
    /// Makes those in `options` the database's feeds, and loads those that are files.
    pub(super) async fn start(
        shortener: Shortener,
        options: &JobOptions,
    ) -> Result<Self, StartError> {
        let fetcher = Fetcher::new().with_proxy_from(|name| std::env::var(name).ok());
        let feeds = Self { shortener, sources: options.feeds.clone(), fetcher };
        let stored = feeds.shortener.store().feeds().await.map_err(Error::from)?;
        let mut files = Vec::new();
        for source in feeds.sources.iter().filter(|source| source.is_local()) {
            let copy = stored.iter().find(|feed| feed.id == source.id() && feed.revision.is_some());
            match feeds.fetcher.fetch(source, copy.and_then(|it| it.validator.as_deref())).await {
                // Most likely a mistyped path, found before the other feeds' copies are dropped.
                Err(error @ FetchError::File(_)) if copy.is_none() => {
                    return Err(StartError::Feed(source.clone(), error));
                }
                fetched => files.push((source, fetched)),
            }
        }
        if !options.is_guest() {
            feeds.adopt(&stored).await?;
        }
        for (source, fetched) in files {
            feeds.keep(source, fetched).await?;
        }
        if feeds.shortener.0.blocklist.refresh(feeds.shortener.store()).await?.blocklist.is_empty()
        {
            let until =
                if feeds.sources.is_empty() { "no feed is set" } else { "no feed has loaded yet" };
            tracing::warn!("unprotected against phishing and malware domains: {until}");
        }
        Ok(feeds)
    }

    /// Each feed has a loop of its own, so that a slow one delays no other.
    pub(super) async fn keep_fresh(&self) {
        let loops = self
            .sources
            .iter()
            .map(|source| repeat("refreshing a feed", 2 * TICK, || self.refresh(source)));
        futures_util::future::join_all(loops).await;
    }

    async fn adopt(&self, stored: &[FeedRecord]) -> Result<()> {
        let is_stored = |source: &Source| stored.iter().any(|feed| feed.id == source.id());
        if stored.len() != self.sources.len() || !self.sources.iter().all(is_stored) {
            let wanted = self.sources.iter().map(|source| (source.id(), source.to_string()));
            self.shortener.store().set_feeds(wanted.collect()).await?;
        }
        Ok(())
    }

    async fn refresh(&self, source: &Source) -> Result<()> {
        let stored = self.shortener.store().feeds().await?;
        // A node that started later may have replaced the feeds. Its list then applies.
        let Some(feed) = stored.into_iter().find(|feed| feed.id == source.id()) else {
            return Ok(());
        };
        let due = self.is_due(&feed);
        if !due && !source.is_local() {
            return Ok(());
        }
        let began = Instant::now();
        let fetched = self.fetcher.fetch(source, feed.validator.as_deref()).await;
        let is_news = match &fetched {
            // A file that is still being written would drop hosts that it has not come to yet.
            Ok(Fetched::Changed { validator, .. }) if source.is_local() => {
                tokio::time::sleep(2 * TICK).await;
                matches!(
                    self.fetcher.fetch(source, validator.as_deref()).await,
                    Ok(Fetched::Unchanged)
                )
            }
            Ok(_) => due || feed.error.is_some(),
            Err(_) if due || feed.error.is_none() => true,
            // A file that stays broken is read whole each time, so a large one is read less often.
            Err(_) => {
                tokio::time::sleep(began.elapsed() * 20).await;
                false
            }
        };
        if is_news { self.keep(source, fetched).await } else { Ok(()) }
    }

    fn is_due(&self, feed: &FeedRecord) -> bool {
        let wait = match feed.failures {
            0 => DOWNLOAD_EVERY,
            failures => (FIRST_RETRY * (1 << (failures - 1).min(10))).min(LONGEST_RETRY),
        };
        // An attempt that a wrong clock dated in the future would stop all downloads until then.
        let now = self.shortener.store().now();
        feed.checked_at.is_none_or(|at| at > now || now.duration_since(at) >= wait)
    }

    /// A failure is only noted: the last good copy stays.
    async fn keep(&self, source: &Source, fetched: Result<Fetched, FetchError>) -> Result<()> {
        let (store, id) = (self.shortener.store(), source.id());
        match fetched {
            Ok(Fetched::Changed { feed, validator }) => {
                let entries = feed.len();
                store.store_feed(&id, feed.into_text(), validator).await?;
                tracing::info!(feed = %source, entries, "loaded a blocklist feed");
            }
            Ok(Fetched::Unchanged) => store.note_feed_check(&id, None).await?,
            Err(error) => {
                tracing::warn!(feed = %source, %error, "cannot refresh a blocklist feed");
                store.note_feed_check(&id, Some(error.to_string())).await?;
            }
        }
        Ok(())
    }
}
