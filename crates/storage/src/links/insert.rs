//! Inserting links, for creating, importing and restoring alike.

use std::collections::HashMap;

use jiff::Timestamp;
use shorthop_domain::{Code, Destination, LinkLabels, LinkOptions, Tag};

use super::LinkRecord;
use super::row::{LinkRow, StoredLink};
use crate::database::Connection;
use crate::error::Result;
use crate::hosts;
use crate::tags::{self, Tagging};

/// A row on its way in, with what goes into other tables once it has an id.
#[derive(Debug)]
pub(crate) struct NewLink {
    pub(crate) row: LinkRow,
    further_hosts: Vec<String>,
    tags: Vec<Tag>,
}

impl NewLink {
    pub(crate) fn new(
        code: &Code,
        destination: &Destination,
        options: &LinkOptions,
        created_at: Timestamp,
    ) -> Self {
        let mut row = LinkRow::new(code, destination, created_at);
        row.set_options(options);
        Self { row, further_hosts: hosts::keys_in(options), tags: Vec::new() }
    }

    pub(crate) fn erased(
        code: &Code,
        created_at: Timestamp,
        only_spelling: Option<String>,
    ) -> Self {
        let mut row = LinkRow::erased(code.to_string(), code.key(), created_at.as_millisecond());
        row.set_options(&LinkOptions { only_spelling, ..LinkOptions::NONE });
        Self { row, further_hosts: Vec::new(), tags: Vec::new() }
    }

    /// Lets sweeps find it by these hosts too.
    pub(crate) fn add_hosts(&mut self, hosts: &[String]) {
        self.further_hosts.extend(hosts.iter().map(|host| hosts::host_key(host)));
    }

    pub(crate) fn set_labels(&mut self, labels: LinkLabels) {
        self.row.set_title(labels.title);
        self.tags = labels.tags;
    }

    pub(crate) fn into_record(self, id: i64) -> LinkRecord {
        let stored =
            StoredLink { id, row: self.row, held: false, clicks: None, bots: None, tags: None };
        let mut record = LinkRecord::from(stored);
        record.labels.tags = self.tags;
        record
    }
}

/// Inserts the links in order. Each gets its id, or `None` if its code or its digest is taken.
pub(crate) async fn insert(db: &mut Connection, links: &mut [NewLink]) -> Result<Vec<Option<i64>>> {
    let inserted = LinkRow::INSERT.returning(db, links, |link| link.row.values()).await?;
    let mut by_key: HashMap<String, i64> = inserted.into_iter().map(|it| (it.1, it.0)).collect();
    let ids: Vec<_> = links.iter().map(|link| by_key.remove(&link.row.code_key)).collect();

    let placed = links.iter().zip(&ids).filter_map(|(link, id)| Some(((*id)?, link)));
    let further: Vec<_> = placed
        .flat_map(|(id, link)| link.further_hosts.iter().map(move |key| (id, key.as_str())))
        .collect();
    hosts::insert(db, &further).await?;

    let taggings = links.iter_mut().zip(&ids).filter_map(|(link, id)| {
        Some(Tagging { link: (*id)?, account: link.row.account_id, tags: &mut link.tags })
    });
    tags::attach(db, taggings.collect()).await?;
    Ok(ids)
}
