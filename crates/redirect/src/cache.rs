//! The link cache: bounded in bytes, resistant to scans, and never filled with a stale link.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use compact_str::CompactString;
use parking_lot::Mutex;
use quick_cache::{OptionsBuilder, Weighter};
use shorthop_domain::{Link, LinkOptions, UrlDigest};
use shorthop_storage::{Changes, Identity, LinkId, Target, Timeline};

/// What an entry costs besides its key and URL: its slot of 80 bytes, its share of the table and of
/// the record of recent evictions, and the allocator's rounding.
const ENTRY_BYTES: u64 = 100;

/// Evictions that are remembered for each cached link. Each takes a whole slot.
const REMEMBERED_EVICTIONS: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) struct CachedLink {
    pub(crate) id: LinkId,
    pub(crate) stamp: Stamp,
    content: Content,
    /// Only a link that has an owner has its clicks counted by destination.
    is_owned: bool,
    digest: UrlDigest,
    held: bool,
}

#[derive(Clone, Debug)]
enum Content {
    /// Just the URL.
    Plain(Box<str>),
    WithOptions(Arc<WithOptions>),
}

#[derive(Debug)]
struct WithOptions {
    url: Box<str>,
    options: LinkOptions,
    route_digests: Vec<UrlDigest>,
    /// The most that a claim has found. So a link that is used up asks the database no more.
    clicks: AtomicU64,
}

const _: () = assert!(size_of::<CachedLink>() <= 40, "ENTRY_BYTES rests on this");

/// Which link an id stood for, and a timeline that had begun when it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub(crate) timeline: Timeline,
    pub(crate) identity: Identity,
}

#[derive(Debug)]
pub(crate) struct Cache {
    links: quick_cache::sync::Cache<CompactString, CachedLink, ByBytes>,
    /// Counts the changes seen. Fills and changes take this lock; hits do not.
    epoch: Mutex<Epoch>,
}

/// Taken before a query, to tell afterwards whether a change was seen meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Epoch {
    changes: u64,
    timeline: Timeline,
}

impl CachedLink {
    fn new(target: Target, timeline: Timeline) -> (CompactString, Self) {
        let Target { key, id, url, options, held, identity, is_owned, .. } = target;
        let digest = if is_owned { UrlDigest::of(&url) } else { UrlDigest(0) };
        // A copy, so that the cache's texts lie together and not among a query's leavings.
        let url = Box::from(url.as_str());
        let content = if options == LinkOptions::NONE {
            Content::Plain(url)
        } else {
            Content::WithOptions(Arc::new(WithOptions::new(url, options)))
        };
        let stamp = Stamp { timeline, identity };
        (CompactString::new(key), Self { id, stamp, content, is_owned, digest, held })
    }

    pub(crate) fn as_link(&self) -> Link<'_> {
        static PLAIN: LinkOptions = LinkOptions::NONE;
        let (url, options, clicks) = match &self.content {
            Content::Plain(url) => (url, &PLAIN, 0),
            Content::WithOptions(it) => (&it.url, &it.options, it.clicks.load(Relaxed)),
        };
        Link { url, held: self.held, clicks, options }
    }

    pub(crate) fn note_clicks(&self, clicks: u64) {
        if let Content::WithOptions(it) = &self.content {
            it.clicks.fetch_max(clicks, Relaxed);
        }
    }

    /// What a click that took this route, or none, is counted under.
    pub(crate) fn destination(&self, route: Option<usize>) -> Option<UrlDigest> {
        self.is_owned.then(|| match (route, &self.content) {
            (Some(route), Content::WithOptions(it)) => it.route_digests[route],
            _ => self.digest,
        })
    }
}

impl WithOptions {
    fn new(url: Box<str>, mut options: LinkOptions) -> Self {
        options.routes.shrink_to_fit();
        let route_digests = options.routes.iter().map(|route| UrlDigest::of(&route.url)).collect();
        Self { url, options, route_digests, clicks: AtomicU64::new(0) }
    }

    fn bytes(&self) -> usize {
        // A route's lists and texts are allocations of their own, each with room to spare.
        const ROUTE_BYTES: usize = 200;
        const VALUE_BYTES: usize = 56;
        let routes = self.options.routes.iter().map(|route| {
            ROUTE_BYTES + VALUE_BYTES * (route.countries.len() + route.languages.len())
        });
        size_of_val(self)
            + self.url.len()
            + routes.chain(self.options.urls().map(|(_, url)| url.len())).sum::<usize>()
    }
}

impl Cache {
    pub(crate) fn new(bytes: u64, timeline: Timeline) -> Self {
        let options = OptionsBuilder::new()
            // It decides the number of shards. The tables grow on demand.
            .estimated_items_capacity((bytes / (ENTRY_BYTES + 100)) as usize)
            .weight_capacity(bytes)
            .ghost_allocation(REMEMBERED_EVICTIONS)
            .build()
            .expect("both capacities are given");
        let links = quick_cache::sync::Cache::with_options(
            options,
            ByBytes,
            Default::default(),
            Default::default(),
        );
        Self { links, epoch: Mutex::new(Epoch { changes: 0, timeline }) }
    }

    pub(crate) fn get(&self, key: &str) -> Option<CachedLink> {
        self.links.get(key)
    }

    pub(crate) fn epoch(&self) -> Epoch {
        *self.epoch.lock()
    }

    /// Caches what a query that began in `epoch` found, unless it may have changed since.
    pub(crate) fn fill(
        &self,
        epoch: Epoch,
        targets: Vec<Target>,
    ) -> Vec<(CompactString, CachedLink)> {
        let found =
            Vec::from_iter(targets.into_iter().map(|it| CachedLink::new(it, epoch.timeline)));
        let current = self.epoch.lock();
        if *current == epoch {
            found.iter().for_each(|(key, link)| self.links.insert(key.clone(), link.clone()));
        }
        found
    }

    pub(crate) fn forget(&self, changes: &Changes, timeline: Timeline) {
        let mut epoch = self.epoch.lock();
        *epoch = Epoch { changes: epoch.changes + 1, timeline };
        match changes {
            Changes::Keys(keys) => {
                keys.iter().for_each(|key| drop(self.links.remove(key.as_str())))
            }
            Changes::Unknown => self.links.clear(),
        }
    }

    /// How many links, and how many bytes.
    pub(crate) fn size(&self) -> (u64, u64) {
        (self.links.len() as u64, self.links.weight())
    }
}

#[derive(Clone, Debug)]
struct ByBytes;

impl Weighter<CompactString, CachedLink> for ByBytes {
    fn weight(&self, key: &CompactString, link: &CachedLink) -> u64 {
        let content = match &link.content {
            Content::Plain(url) => url.len(),
            Content::WithOptions(it) => it.bytes(),
        };
        ENTRY_BYTES + (key.len() + content) as u64
    }
}
