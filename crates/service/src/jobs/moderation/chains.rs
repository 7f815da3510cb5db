//! Following each new keyless link once, and remembering the hosts on its way for later sweeps.

use std::collections::HashMap;
use std::time::Duration;

use shorthop_blocklist::tenant_domain;
use shorthop_domain::Destination;
use shorthop_expander::Expander;
use shorthop_storage::{ChainChecks, Hold, LinkId, LinkRecord};
use tokio::sync::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::Shortener;
use crate::error::{Error, Result};
use crate::expand::{BROWSER_REDIRECTS, StopAt, pages_of};
use crate::jobs::{TICK, watched};

/// Slots are handed out once a tick, so at most 128 checks begin in a second.
const SLOTS: usize = 64;
/// The pacer spaces a domain's links alike, but a backlog would bunch them again.
const FOR_A_DOMAIN_IN_A_TICK: usize = 2;

/// No further hop is begun after this. At a link a second, one sender so has at most 15 slots.
const TIME: Duration = Duration::from_secs(10);

struct Queue {
    shortener: Shortener,
    expander: Expander,
    running: HashMap<LinkId, AbortOnDropHandle<Result<()>>>,
}

pub(super) async fn keep_following(shortener: &Shortener, enabled: bool) {
    if enabled {
        let expander = shortener.0.expander.set_apart(BROWSER_REDIRECTS);
        let queue =
            Mutex::new(Queue { shortener: shortener.clone(), expander, running: HashMap::new() });
        watched(shortener, "following new links", TICK, || async {
            queue.lock().await.advance().await
        })
        .await;
    }
}

impl Queue {
    async fn advance(&mut self) -> Result<()> {
        let store = self.shortener.store();
        let (checks, mut done, mut result) = (ChainChecks::of(store), Vec::new(), Ok(()));
        for (link, task) in Vec::from_iter(self.running.extract_if(|_, task| task.is_finished())) {
            // One that failed stays in the queue, and comes up again.
            let ended = task.await.unwrap_or_else(|_| Err(Error::overloaded()));
            result = result.and(ended.map(|()| done.push(link)));
        }
        // More than there are slots, since some may have to wait for their domain.
        let has_room = self.running.len() < SLOTS;
        let mut due = if has_room { checks.due(4 * SLOTS).await? } else { Vec::new() };
        due.retain(|link| !self.running.contains_key(link) && !done.contains(link));
        let links = store.links(&due).await?.into_iter().map(|link| (link.id, link));
        let mut links = HashMap::<_, _>::from_iter(links);
        let mut begun = HashMap::<String, usize>::new();
        for id in due {
            let link = links.remove(&id);
            let start = link.as_ref().and_then(|link| Destination::parse_stored(&link.url).ok());
            let Some((link, start)) = link.zip(start) else {
                done.push(id);
                continue;
            };
            let domain = tenant_domain(start.host()).unwrap_or(start.host());
            let begun = begun.entry(domain.to_owned()).or_default();
            if self.running.len() < SLOTS && *begun < FOR_A_DOMAIN_IN_A_TICK {
                *begun += 1;
                let check = follow(self.shortener.clone(), self.expander.clone(), link, start);
                self.running.insert(id, AbortOnDropHandle::new(tokio::spawn(check)));
            }
        }
        if !done.is_empty() {
            checks.finish(&done).await?;
        }
        result
    }
}

async fn follow(
    shortener: Shortener,
    expander: Expander,
    link: LinkRecord,
    start: Destination,
) -> Result<()> {
    let (store, stop) = (shortener.store(), StopAt::ListedOr(Instant::now() + TIME));
    let chain = shortener.follow(&expander, start.clone().into(), stop).await?;
    let pages = Vec::from_iter(pages_of(&chain).flatten());
    let hosts = pages.iter().map(Destination::host).filter(|host| *host != start.host());
    let hosts = Vec::from_iter(hosts);
    if !hosts.is_empty() {
        if !ChainChecks::of(store).remember(&link, &hosts).await? {
            return Ok(());
        }
        // A sweep for a listing that came before this has missed the link.
        shortener.0.blocklist.refresh(store).await?;
    }
    let policy = shortener.listings_for(&pages).await?;
    for (cause, subject) in pages.iter().flat_map(|page| policy.holds_due(page.host(), Some(page)))
    {
        store.hold(Hold::new(link.id, cause, subject), Some(start.clone())).await?;
    }
    Ok(())
}
