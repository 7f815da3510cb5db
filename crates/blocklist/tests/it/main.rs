//! Feeds from real files and servers, and the lookups that follow.
#![allow(clippy::unwrap_used)]

mod downloads;
mod feed_server;
mod files;
mod forms;
mod lookups;
mod properties;
mod proxies;
mod sources;

use shorthop_blocklist::{Blocklist, Error, Feed, Fetched};

fn stored(feed: impl AsRef<[u8]>) -> String {
    Feed::parse(feed.as_ref()).unwrap().into_text()
}

fn blocklist(stored_texts: &[&str]) -> Blocklist {
    let mut builder = Blocklist::builder();
    stored_texts.iter().for_each(|text| builder.add(text));
    builder.build()
}

/// The text and validator of a fetch that found a feed.
fn changed(fetched: Result<Fetched, Error>) -> (String, Option<String>) {
    match fetched.unwrap() {
        Fetched::Changed { feed, validator } => (feed.into_text(), validator),
        Fetched::Unchanged => panic!("the feed was taken for unchanged"),
    }
}
