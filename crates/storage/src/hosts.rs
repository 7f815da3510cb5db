//! Walking the links host by host, in short queries.

use diesel::prelude::*;

use crate::error::Result;
use crate::schema::links;
use crate::{LinkId, Store};

const LINKS_PER_STEP: i64 = 1000;

/// A walk over all links, or over those of one domain and its subdomains.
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
        // Keys are ASCII, and `/` follows `.`.
        let (host, end) = match domain.map(host_key) {
            Some(key) => (key.clone(), format!("{}/", key.trim_end_matches('.'))),
            None => (String::new(), "\u{7f}".to_owned()),
        };
        HostScan { store: self.clone(), host, unfinished_at: Some(0), end }
    }
}

impl HostScan {
    /// Up to 1,000 more links, grouped by host, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<(String, Vec<LinkId>)>>> {
        let all = links::table.select((links::host_key, links::id)).limit(LINKS_PER_STEP);
        let mut rows: Vec<(String, i64)> = Vec::new();
        if let Some(last) = self.unfinished_at {
            let same_host = all.filter(links::host_key.eq(self.host.clone()));
            let query = same_host.filter(links::id.gt(last)).order(links::id);
            rows = self.store.database.read(move |db| db.load(query)).await?;
        }
        if rows.is_empty() {
            let query = all
                .filter(links::host_key.gt(self.host.clone()))
                .filter(links::host_key.lt(self.end.clone()))
                .order((links::host_key, links::id));
            rows = self.store.database.read(move |db| db.load(query)).await?;
        }
        let Some((host, last)) = rows.last().cloned() else { return Ok(None) };
        self.host = host;
        self.unfinished_at = (rows.len() as i64 == LINKS_PER_STEP).then_some(last);
        let groups = rows.chunk_by(|a, b| a.0 == b.0).map(|group| {
            let labels: Vec<&str> = group[0].0.split_terminator('.').rev().collect();
            (labels.join("."), group.iter().map(|(_, id)| LinkId(*id)).collect())
        });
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
