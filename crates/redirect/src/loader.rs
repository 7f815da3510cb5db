//! Loading the links that are not cached.
//!
//! One task asks for all the codes that are waiting in one query, so misses use one connection
//! however many there are. A request only ever joins a query that has not begun, and "no such link"
//! is not cached, so a new link works at once.

use std::sync::Arc;
use std::time::Duration;

use compact_str::CompactString;
use shorthop_shares::{Holder, Shares};
use shorthop_storage::{Error, Store};
use tokio::sync::{mpsc, oneshot};

use crate::cache::{Cache, CachedLink};

/// Well under the server's bound on requests, so that waiting misses never crowd out hits.
const MAX_WAITING: usize = 2048;
const CODES_PER_QUERY: usize = 256;
const LONGEST_WAIT: Duration = Duration::from_secs(5);

type Loaded = Result<Option<CachedLink>, Error>;
type Miss = (CompactString, oneshot::Sender<Loaded>);

#[derive(Debug)]
pub(crate) struct Loader {
    queue: mpsc::Sender<Miss>,
    places: Shares,
}

impl Loader {
    /// The task ends when the loader is dropped.
    pub(crate) fn start(store: Store, cache: Arc<Cache>) -> Self {
        let (sender, mut queue) = mpsc::channel(MAX_WAITING);
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                // Lets the requests that have already arrived join this query.
                tokio::task::yield_now().await;
                let others = std::iter::from_fn(|| queue.try_recv().ok());
                let misses = [first].into_iter().chain(others).take(CODES_PER_QUERY).collect();
                answer(&store, &cache, misses).await;
            }
        });
        Self { queue: sender, places: Shares::new(MAX_WAITING) }
    }

    pub(crate) async fn load(&self, holder: Holder, key: CompactString) -> Loaded {
        let away = |why: &str| Error::Unavailable(why.to_owned());
        let (reply, loaded) = oneshot::channel();
        let full = || away("too many lookups are waiting");
        let _place = self.places.try_take(holder).ok_or_else(full)?;
        self.queue.try_send((key, reply)).map_err(|_| full())?;
        let loaded = tokio::time::timeout(LONGEST_WAIT, loaded).await;
        loaded.ok().and_then(Result::ok).unwrap_or_else(|| Err(away("a lookup took too long")))
    }
}

async fn answer(store: &Store, cache: &Cache, misses: Vec<Miss>) {
    let mut waiting = Vec::with_capacity(misses.len());
    for (key, reply) in misses.into_iter().filter(|(_, reply)| !reply.is_closed()) {
        // The previous query may have been for the same code.
        match cache.get(&key) {
            Some(link) => drop(reply.send(Ok(Some(link)))),
            None => waiting.push((key, reply)),
        }
    }
    if waiting.is_empty() {
        return;
    }
    let epoch = cache.epoch();
    let targets = store.targets(waiting.iter().map(|(key, _)| key.to_string()).collect()).await;
    let found = targets.map(|targets| {
        cache.fill(epoch, targets).into_iter().collect::<std::collections::HashMap<_, _>>()
    });
    for (key, reply) in waiting {
        reply.send(found.as_ref().map(|found| found.get(&key).cloned()).map_err(Error::clone)).ok();
    }
}
