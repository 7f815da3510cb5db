//! Reads phishing and malware feeds and answers whether a host is listed.
//!
//! A [`Fetcher`] gets a [`Feed`] from a [`Source`]. The caller stores the feed's text wherever it
//! likes, and builds a [`Blocklist`] from the stored texts. Scheduling and retries are its job too.
//!
//! Feeds make mistakes, so a public suffix (`github.io`) or a well-known shared host (`bit.ly`)
//! is never listed whole. A line with a path lists just that page.
//!
//! ```
//! use shorthop_blocklist::{Blocklist, Feed};
//!
//! let feed = Feed::parse(b"0.0.0.0 Bad.example.net\n||worse.example.net^\ngithub.io\n")?;
//! let stored = feed.into_text();
//! assert_eq!(stored, "bad.example.net\nworse.example.net\n");
//!
//! let mut builder = Blocklist::builder();
//! builder.add(&stored);
//! let blocklist = builder.build();
//! assert!(blocklist.lists_host("login.bad.example.net"));
//! assert!(!blocklist.lists_host("someone.github.io"));
//! # Ok::<(), shorthop_blocklist::Error>(())
//! ```

mod blocklist;
mod body;
mod download;
mod entry;
mod error;
mod feed;
mod fetcher;
mod file;
mod fingerprints;
mod line;
mod page;
mod proxy;
mod shared_hosts;
mod source;

pub use blocklist::{Blocklist, BlocklistBuilder};
pub use error::Error;
pub use feed::Feed;
pub use fetcher::{Fetched, Fetcher};
pub use shared_hosts::tenant_domain;
pub use source::Source;
