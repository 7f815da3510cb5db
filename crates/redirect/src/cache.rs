//! The link cache: bounded in bytes, resistant to scans, and never filled with a stale link.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use compact_str::CompactString;
use parking_lot::Mutex;
use quick_cache::Weighter;
use shorthop_domain::{Link, LinkOptions, UrlDigest};
use shorthop_storage::{Changes, Identity, LinkId, Target, Timeline};
use smallvec::SmallVec;

/// What an entry costs besides its key and URL: its slot, its share of the tables' spare room and
/// of the record of recent evictions, and the allocator's rounding.
const ENTRY_BYTES: u64 = 200;

#[derive(Clone, Debug)]
pub(crate) struct CachedLink {
    pub(crate) id: LinkId,
    pub(crate) stamp: Stamp,
    /// A short one is kept in place, which spares a hit one more trip to main memory.
    url: SmallVec<[u8; 64]>,
    /// A plain link pays for none.
    extras: Option<Arc<Extras>>,
    /// Only a link that has an owner has its clicks counted by destination.
    digest: Option<UrlDigest>,
    held: bool,
}

#[derive(Debug)]
struct Extras {
    options: LinkOptions,
    route_digests: Vec<UrlDigest>,
    /// The most that a claim has found. So a link that is used up asks the database no more.
    clicks: AtomicU64,
}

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
    pub(crate) fn as_link(&self) -> Link<'_> {
        static PLAIN: LinkOptions = LinkOptions::NONE;
        let url = str::from_utf8(&self.url).unwrap_or_default();
        let (options, clicks) = match &self.extras {
            Some(extras) => (&extras.options, extras.clicks.load(Relaxed)),
            None => (&PLAIN, 0),
        };
        Link { url, held: self.held, clicks, options }
    }

    pub(crate) fn cap(&self) -> Option<u32> {
        self.extras.as_ref()?.options.max_clicks
    }

    pub(crate) fn note_clicks(&self, clicks: u64) {
        self.extras.as_ref().inspect(|extras| _ = extras.clicks.fetch_max(clicks, Relaxed));
    }

    /// What a click that took this route, or none, is counted under.
    pub(crate) fn destination(&self, route: Option<usize>) -> Option<UrlDigest> {
        let of_route = route.zip(self.extras.as_ref()).map(|(at, it)| it.route_digests[at]);
        self.digest.map(|own| of_route.unwrap_or(own))
    }
}

impl Extras {
    fn new(mut options: LinkOptions) -> Self {
        options.routes.shrink_to_fit();
        let route_digests = options.routes.iter().map(|route| UrlDigest::of(&route.url)).collect();
        Self { options, route_digests, clicks: AtomicU64::new(0) }
    }

    fn bytes(&self) -> usize {
        // A route's lists and texts are allocations of their own, each with room to spare.
        const ROUTE_BYTES: usize = 200;
        const VALUE_BYTES: usize = 56;
        let routes = self.options.routes.iter().map(|route| {
            ROUTE_BYTES + VALUE_BYTES * (route.countries.len() + route.languages.len())
        });
        size_of_val(self)
            + routes.chain(self.options.urls().map(|(_, url)| url.len())).sum::<usize>()
    }
}

impl Cache {
    pub(crate) fn new(bytes: u64, timeline: Timeline) -> Self {
        // The estimate sizes the shards and the record of evictions. The tables grow on demand.
        let estimated_links = (bytes / (ENTRY_BYTES + 100)) as usize;
        let links = quick_cache::sync::Cache::with_weighter(estimated_links, bytes, ByBytes);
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
        let found = targets.into_iter().map(
            |Target { key, id, url, options, held, identity, is_owned, .. }| {
                let stamp = Stamp { timeline: epoch.timeline, identity };
                let digest = is_owned.then(|| UrlDigest::of(&url));
                let url = SmallVec::from_slice(url.as_bytes());
                let extras = (options != LinkOptions::NONE).then(|| Arc::new(Extras::new(options)));
                (CompactString::new(key), CachedLink { id, stamp, url, extras, digest, held })
            },
        );
        let found: Vec<_> = found.collect();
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
        let extras = link.extras.as_deref().map_or(0, Extras::bytes);
        ENTRY_BYTES + (key.len() + link.url.len() + extras) as u64
    }
}
