//! The operator's blocks and allows, and how they combine with the feeds.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::named::named_enum;
use crate::{Destination, DestinationError, Host, host_and_parents};

named_enum! {
    /// What a rule does to its [`Subject`].
    RuleKind {
        /// Refuses it for new links, and disables the existing ones.
        Block = "block",
        /// Overrides the feeds, but no block.
        Allow = "allow",
    }
}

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
    /// The operator blocks the page with this [key](Subject::key).
    BlockedPage(String),
    /// A feed lists it, and no allow overrides that.
    Listed,
}

/// Some rules, collected from their kinds and [keys](Subject::key).
#[derive(Debug, Default)]
pub struct Rules {
    refused: HashSet<String>,
    allowed: HashSet<String>,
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
        let domains = host_and_parents(host).filter(|zone| self.blocks(zone));
        let page = page.filter(|_| self.blocks_anything()).map(page_key);
        domains
            .map(Objection::BlockedDomain)
            .chain(page.filter(|key| self.blocks(key)).map(Objection::BlockedPage))
            .chain((listed && !self.allows(host)).then_some(Objection::Listed))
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
        self.refused.contains(key)
    }

    #[doc(hidden)]
    pub fn blocks_anything(&self) -> bool {
        !self.refused.is_empty()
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
                RuleKind::Allow => all.allowed.insert(key),
                RuleKind::Block => all.refused.insert(key),
            };
        }
        all
    }
}

fn page_key(destination: &Destination) -> String {
    format!("page:{}", hex::encode(Sha256::digest(destination.page())))
}
