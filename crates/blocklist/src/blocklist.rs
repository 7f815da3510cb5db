//! Answers whether a host or a URL is listed.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use shorthop_domain::{Destination, host_and_parents};

use crate::fingerprints::Fingerprints;
use crate::page::{Page, site};
use crate::shared_hosts::{is_shared, public_suffix_len};

/// The entries of any number of feeds. It never changes: build another and swap it in.
///
/// Only a 64-bit hash of each entry is kept, under a random key, so nobody can craft a collision.
/// With a million entries, about one name in 10¹³ is taken for a listed one.
#[derive(Clone, Default)]
pub struct Blocklist {
    keys: RandomState,
    entries: Fingerprints,
    /// The sites of the listed pages, and their parameters.
    page_parts: Fingerprints,
}

/// Gathers stored feeds into a [`Blocklist`].
#[derive(Default)]
pub struct BlocklistBuilder {
    keys: RandomState,
    hashes: Vec<u64>,
    page_parts: Vec<u64>,
}

impl Blocklist {
    /// A builder with no entries.
    pub fn builder() -> BlocklistBuilder {
        BlocklistBuilder::default()
    }

    /// How many distinct hosts and URLs are listed.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether nothing is listed.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `host`, spelled as [`Destination::host`] spells it, is listed.
    ///
    /// An entry covers its subdomains, but never across a public suffix.
    pub fn lists_host(&self, host: &str) -> bool {
        // Parsing drops shared hosts too, but the text may predate what this version knows.
        host_and_parents(host).any(|name| {
            self.entries.contains(self.keys.hash_one(name))
                && name.len() > public_suffix_len(host)
                && !is_shared(name)
        })
    }

    /// Whether the destination's host is listed, or its page, whatever the query.
    pub fn lists(&self, destination: &Destination) -> bool {
        self.lists_host(destination.host()) || self.listed_page(destination).is_some()
    }

    /// Whether any single page of `host` is listed.
    #[doc(hidden)]
    pub fn lists_pages_on(&self, host: &str) -> bool {
        self.page_parts.contains(self.keys.hash_one(site(host)))
    }

    /// The destination's URL, cut down to the listed page that covers it.
    #[doc(hidden)]
    pub fn listed_page(&self, destination: &Destination) -> Option<String> {
        if !self.lists_pages_on(destination.host()) {
            return None;
        }
        // Lists in Adblock's form, whose rules ignore case, are often all in lower case.
        let url = destination.as_str();
        self.covering_page(url).or_else(|| self.covering_page(&url.to_ascii_lowercase()))
    }

    fn covering_page(&self, url: &str) -> Option<String> {
        let page = Page::of(url)?;
        let has =
            |part: &str| self.page_parts.contains(self.keys.hash_one(page.parameter_key(part)));
        let is_listed = |name: &String| self.entries.contains(self.keys.hash_one(page.key(name)));
        page.covering_names(has).into_iter().find(is_listed).map(|name| page.url(&name))
    }
}

impl BlocklistBuilder {
    /// Adds a text that came from [`Feed::into_text`](crate::Feed::into_text).
    pub fn add(&mut self, stored_text: &str) {
        for entry in stored_text.lines().filter(|entry| !entry.is_empty()) {
            let Some(page) = Page::of(entry) else {
                self.hashes.push(self.keys.hash_one(entry));
                continue;
            };
            self.hashes.push(self.keys.hash_one(page.key(page.name())));
            self.page_parts.push(self.keys.hash_one(page.site()));
            let parameters = page.parameters().map(|it| self.keys.hash_one(page.parameter_key(it)));
            self.page_parts.extend(parameters);
        }
    }

    /// Finishes the list. Like [`add`](Self::add), this is work for a blocking thread.
    pub fn build(self) -> Blocklist {
        Blocklist {
            keys: self.keys,
            entries: Fingerprints::new(self.hashes),
            page_parts: Fingerprints::new(self.page_parts),
        }
    }
}

impl fmt::Debug for Blocklist {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blocklist").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl fmt::Debug for BlocklistBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlocklistBuilder").finish_non_exhaustive()
    }
}
