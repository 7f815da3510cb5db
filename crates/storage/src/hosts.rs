//! The hosts that links lead to, and walking the links host by host in short queries.

use diesel::prelude::*;
use itertools::Itertools;
use shorthop_domain::{Destination, LinkOptions};

use crate::database::{Connection, Insert};
use crate::error::Result;
use crate::schema::{all_link_hosts as hosts, link_hosts};
use crate::{LinkId, Store};

const LINKS_PER_STEP: i64 = 1000;

/// A walk over all links, or over those of one domain and its subdomains. A link is met under each
/// host that it can lead to.
#[derive(Debug)]
pub struct HostScan {
    store: Store,
    /// The last host seen, and its last link if it may have more.
    host: String,
    unfinished_at: Option<i64>,
    end: String,
}

impl Store {
    /// Starts a walk over the links that lead to `domain`, or over all.
    pub fn scan_hosts(&self, domain: Option<&str>) -> HostScan {
        // Keys are ASCII. An erased link's is empty.
        let (host, end) = domain.map_or_else(|| (" ".to_owned(), "\u{7f}".to_owned()), key_range);
        HostScan { store: self.clone(), host, unfinished_at: Some(0), end }
    }
}

impl HostScan {
    /// Up to 1,000 more links, grouped by host, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<(String, Vec<LinkId>)>>> {
        let all = hosts::table.select((hosts::host_key, hosts::link_id)).limit(LINKS_PER_STEP);
        let mut rows: Vec<(String, i64)> = Vec::new();
        if let Some(last) = self.unfinished_at {
            let same_host = all.filter(hosts::host_key.eq(self.host.clone()));
            let query = same_host.filter(hosts::link_id.gt(last)).order(hosts::link_id);
            rows = self.store.database.read(move |db| db.load(query)).await?;
        }
        if rows.is_empty() {
            let query = all
                .filter(hosts::host_key.gt(self.host.clone()))
                .filter(hosts::host_key.lt(self.end.clone()))
                .order((hosts::host_key, hosts::link_id));
            rows = self.store.database.read(move |db| db.load(query)).await?;
        }
        let Some((host, last)) = rows.last().cloned() else { return Ok(None) };
        self.host = host;
        self.unfinished_at = (rows.len() as i64 == LINKS_PER_STEP).then_some(last);
        let groups = rows
            .chunk_by(|a, b| a.0 == b.0)
            .map(|group| (host_in(&group[0].0), group.iter().map(|(_, id)| LinkId(*id)).collect()));
        Ok(Some(groups.collect()))
    }

    /// Leaves out the remaining links of the last host that was returned.
    pub fn skip_rest_of_host(&mut self) {
        self.unfinished_at = None;
    }
}

/// `www.example.com` as `com.example.www.`
pub(crate) fn host_key(host: &str) -> String {
    host.rsplit('.').flat_map(|label| [label, "."]).collect()
}

/// The reverse of [`host_key`].
pub(crate) fn host_in(key: &str) -> String {
    key.split_terminator('.').rev().join(".")
}

/// The first key of `domain` and its subdomains, and the first beyond them: `/` follows `.`.
pub(crate) fn key_range(domain: &str) -> (String, String) {
    let first = host_key(domain);
    let end = format!("{}/", first.trim_end_matches('.'));
    (first, end)
}

/// The keys of the hosts that `options` lead to, each once.
pub(crate) fn keys_in(options: &LinkOptions) -> Vec<String> {
    let pages = options.urls().filter_map(|(_, url)| Destination::parse_stored(url).ok());
    pages.map(|page| host_key(page.host())).unique().collect()
}

/// Notes further hosts, each with its link's id.
pub(crate) async fn insert(db: &mut Connection, rows: &[(i64, &str)]) -> Result<()> {
    let insert = Insert { into: "link_hosts (link_id, host_key)", then: "ON CONFLICT DO NOTHING" };
    insert.run(db, rows, |&(link, key)| [link.into(), key.into()]).await.map(drop)
}

/// Makes the hosts in `options` the further hosts of `link`.
pub(crate) async fn replace(
    db: &mut Connection,
    link: LinkId,
    options: &LinkOptions,
) -> Result<()> {
    db.execute(diesel::delete(link_hosts::table.filter(link_hosts::link_id.eq(link.0)))).await?;
    follow_options(db, link, &LinkOptions::NONE, options).await
}

/// Changes the hosts of `link` that its options name, and keeps those that a check of its
/// destination found.
pub(crate) async fn follow_options(
    db: &mut Connection,
    link: LinkId,
    before: &LinkOptions,
    after: &LinkOptions,
) -> Result<()> {
    let former = link_hosts::link_id.eq(link.0).and(link_hosts::host_key.eq_any(keys_in(before)));
    db.execute(diesel::delete(link_hosts::table.filter(former))).await?;
    let keys = keys_in(after);
    insert(db, &keys.iter().map(|key| (link.0, key.as_str())).collect::<Vec<_>>()).await
}
