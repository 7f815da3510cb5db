//! The operator's blocks and allows, and how they combine with the feeds.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::coverage::{prefix_key, site};
use crate::named::named_enum;
use crate::{Coverage, Destination, DestinationError, DomainOf, Host, host_and_parents};

named_enum! {
    /// What a rule does to its [`Subject`].
    RuleKind {
        /// Refuses it for new links, and disables the existing ones.
        Block = "block",
        /// Overrides the feeds, but no block.
        Allow = "allow",
        /// Refuses it for new links without a key, and disables none.
        BlockAnonymous = "block_anonymous",
    }
}

pub(crate) const PAGE_KEY: &str = "page:";

/// What a rule is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A host and all of its subdomains.
    Host(Host),
    /// One page, whatever its fragment.
    Page(Destination),
}

impl Subject {
    /// The host, or the page's host.
    pub fn host(&self) -> &str {
        match self {
            Self::Host(host) => host.as_str(),
            Self::Page(destination) => destination.host(),
        }
    }

    /// What rules are looked up by. A page's is a digest, since a long URL does not fit an index.
    pub fn key(&self) -> String {
        match self {
            Self::Host(host) => host.to_string(),
            Self::Page(destination) => page_key(destination),
        }
    }
}

/// A text with a slash in it is a page, and any other a host.
impl FromStr for Subject {
    type Err = DestinationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains('/') {
            Destination::parse(text).map(Self::Page)
        } else {
            Host::parse(text).map(Self::Host)
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(host) => host.fmt(f),
            Self::Page(destination) => f.write_str(&destination.page()),
        }
    }
}

/// One reason why a URL is unsafe.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection<'a> {
    /// The operator blocks this domain.
    BlockedDomain(&'a str),
    /// The operator blocks the page or the prefix with this [key](Coverage::key).
    BlockedPage(String),
    /// A feed lists it, and no allow overrides that.
    Listed,
}

/// Some rules, collected from their kinds and [keys](Subject::key).
#[derive(Debug, Default)]
pub struct Rules {
    refused: Blocks,
    refused_anonymously: Blocks,
    allowed: HashSet<String>,
    held_waves: HashSet<String>,
}

#[derive(Debug, Default)]
struct Blocks {
    keys: HashSet<String>,
    /// Those of the keys that are prefixes, by their site.
    prefixes: HashMap<String, Vec<String>>,
}

impl Rules {
    /// The keys of all rules that could bear on `destination`.
    pub fn keys_for(destination: &Destination) -> impl Iterator<Item = String> {
        host_and_parents(destination.host()).map(str::to_owned).chain([page_key(destination)])
    }

    /// All that speaks against `host`, and against `page` on it, given whether a feed lists either.
    ///
    /// Every check and every sweep follows from this.
    #[doc(hidden)]
    pub fn objections<'a>(
        &self,
        host: &'a str,
        page: Option<&Destination>,
        listed: bool,
    ) -> impl Iterator<Item = Objection<'a>> {
        let listed = (listed && !self.allows(host)).then_some(Objection::Listed);
        self.refused.objections(host, page).chain(listed)
    }

    /// Whether a block or a held wave keeps only those without a key from `destination`.
    #[doc(hidden)]
    pub fn refuses_anonymously(&self, destination: &Destination, domain_of: DomainOf) -> bool {
        let host = destination.host();
        let is_in_wave = !self.held_waves.is_empty()
            && domain_of(host).is_some_and(|it| self.held_waves.contains(it));
        (is_in_wave && !self.allows(host))
            || self.refused_anonymously.objections(host, Some(destination)).next().is_some()
    }

    #[doc(hidden)]
    pub fn add_held_wave(&mut self, domain: String) {
        self.held_waves.insert(domain);
    }

    /// Whether a block covers a prefix on `host`.
    #[doc(hidden)]
    pub fn blocks_prefix_on(&self, host: &str) -> bool {
        self.refused.prefixes.contains_key(site(host))
    }

    /// Whether new links may not lead to `destination`, given whether a feed lists it.
    pub fn refuses(&self, destination: &Destination, listed: bool) -> bool {
        self.objections(destination.host(), Some(destination), listed).next().is_some()
    }

    /// Whether all of `host` is unsafe, given whether a feed lists it.
    pub fn condemns(&self, host: &str, listed: bool) -> bool {
        self.objections(host, None, listed).next().is_some()
    }

    /// Whether a block has this [key](Subject::key).
    #[doc(hidden)]
    pub fn blocks(&self, key: &str) -> bool {
        self.refused.keys.contains(key)
    }

    #[doc(hidden)]
    pub fn blocks_anything(&self) -> bool {
        !self.refused.keys.is_empty()
    }

    /// Whether the operator has overridden the feeds for `host`.
    pub fn allows(&self, host: &str) -> bool {
        host_and_parents(host).any(|zone| self.allowed.contains(zone))
    }
}

impl FromIterator<(RuleKind, String)> for Rules {
    fn from_iter<I: IntoIterator<Item = (RuleKind, String)>>(rules: I) -> Self {
        let mut all = Self::default();
        for (kind, key) in rules {
            match kind {
                RuleKind::Allow => drop(all.allowed.insert(key)),
                RuleKind::Block => all.refused.insert(key),
                RuleKind::BlockAnonymous => all.refused_anonymously.insert(key),
            }
        }
        all
    }
}

impl Blocks {
    fn insert(&mut self, key: String) {
        if let Some((site, _)) = Coverage::prefix_in(&key).and_then(|it| it.split_once('/')) {
            self.prefixes.entry(site.to_owned()).or_default().push(key.clone());
        }
        self.keys.insert(key);
    }

    fn objections<'a>(
        &self,
        host: &'a str,
        page: Option<&Destination>,
    ) -> impl Iterator<Item = Objection<'a>> {
        let mut keys = Vec::new();
        if let Some(page) = page.filter(|_| !self.keys.is_empty()) {
            keys.extend(Some(page_key(page)).filter(|key| self.keys.contains(key)));
            if let Some(prefixes) = self.prefixes.get(site(host)) {
                let whole = prefix_key(page);
                keys.extend(prefixes.iter().filter(|prefix| whole.starts_with(*prefix)).cloned());
            }
        }
        let domains = host_and_parents(host).filter(|zone| self.keys.contains(*zone));
        domains.map(Objection::BlockedDomain).chain(keys.into_iter().map(Objection::BlockedPage))
    }
}

pub(crate) fn page_key(destination: &Destination) -> String {
    format!("{PAGE_KEY}{}", hex::encode(Sha256::digest(destination.page())))
}
