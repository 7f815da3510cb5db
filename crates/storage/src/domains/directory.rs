//! This process's copy of the branded domains, which a request reads with no query and no lock.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arc_swap::ArcSwap;
use shorthop_domain::{BaseUrl, DomainName};
use tokio::sync::Mutex;

use super::{COUNTER, DomainRecord, Domains, Row};
use crate::Timeline;
use crate::changes::counter_on_timeline;
use crate::error::Result;
use crate::schema::served_domains;

#[derive(Default)]
pub(crate) struct Directory {
    current: ArcSwap<KnownDomains>,
    /// Held by whoever replaces the copy.
    writing: Mutex<()>,
}

/// The branded domains as of one moment.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct KnownDomains {
    /// Only the operator chooses the keys, so a quick hash is safe.
    by_name: HashMap<DomainName, Arc<DomainRecord>, foldhash::fast::FixedState>,
    /// The instance's own hosts.
    reserved: HashSet<DomainName>,
    version: Option<(i64, Timeline)>,
}

impl Domains<'_> {
    /// The copy, as of the last [`Self::refresh`] through any clone of this store.
    pub fn known(&self) -> Arc<KnownDomains> {
        self.0.domains.current.load_full()
    }

    /// Lets `read` see the copy. Unlike [`Self::known`], this writes nothing that threads share.
    pub fn with_known<T>(&self, read: impl FnOnce(&KnownDomains) -> T) -> T {
        read(&self.0.domains.current.load())
    }

    /// Catches up with the database. Unless a domain has changed, that is one small query.
    pub async fn refresh(&self) -> Result<Arc<KnownDomains>> {
        let (database, directory) = (&self.0.database, &self.0.domains);
        let latest = database.read_urgent(|db| Box::pin(counter_on_timeline(db, COUNTER))).await?;
        let is_current = || self.with_known(|known| known.version == Some(latest));
        if !is_current() {
            let _alone = directory.writing.lock().await;
            if !is_current() {
                let rows: Vec<Row> =
                    database.read_urgent(|db| db.load(served_domains::table)).await?;
                let records = rows.into_iter().map(DomainRecord::from);
                let by_name = records.map(|it| (it.name.clone(), Arc::new(it))).collect();
                let reserved = self.with_known(|known| known.reserved.clone());
                directory.replace(KnownDomains { by_name, reserved, version: Some(latest) });
            }
        }
        Ok(self.known())
    }

    /// Keeps the hosts of the instance's own addresses from being branded in this process, which
    /// would take its website or its links away. Then refreshes.
    pub async fn reserve(&self, own: &[&BaseUrl]) -> Result<()> {
        let alone = self.0.domains.writing.lock().await;
        let mut known = self.with_known(KnownDomains::clone);
        known.reserved.extend(own.iter().filter_map(|base| base.domain_name()));
        self.0.domains.replace(known);
        drop(alone);
        self.refresh().await.map(drop)
    }
}

impl Directory {
    fn replace(&self, mut known: KnownDomains) {
        known.by_name.retain(|name, _| !known.reserved.contains(name));
        self.current.store(Arc::new(known));
    }
}

impl KnownDomains {
    /// The domain that a `Host` header names, in any case, with any port or a trailing dot.
    pub fn get(&self, authority: &str) -> Option<&Arc<DomainRecord>> {
        let name = DomainName::in_authority(authority);
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            self.by_name.get(name.to_ascii_lowercase().as_str())
        } else {
            self.by_name.get(name)
        }
    }

    /// [`Self::get`], for a request whose `Host` need not be read while there are no domains.
    pub fn find<'a>(&self, authority: impl FnOnce() -> &'a str) -> Option<&Arc<DomainRecord>> {
        (!self.by_name.is_empty()).then(|| self.get(authority()))?
    }

    /// Whether it is the host of one of the instance's own addresses.
    pub fn is_reserved(&self, name: &str) -> bool {
        self.reserved.contains(name)
    }

    /// In no order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &DomainRecord> {
        self.by_name.values().map(|domain| &**domain)
    }
}
