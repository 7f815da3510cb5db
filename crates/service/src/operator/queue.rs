//! The report queue as the console shows it, a page at a time.

use std::collections::HashMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use shorthop_storage::{HoldRow, QueuePlace, QueueView, ReportQueue};

use super::{Operator, reports};
use crate::error::Result;
use crate::listing::bad_cursor;
use crate::views::{Link, Report};

/// One page of the report queue.
#[derive(Debug, Serialize, JsonSchema)]
pub struct QueuePage {
    /// Up to 50.
    pub entries: Vec<QueueEntry>,
    /// The `cursor` of the next page; null on the last.
    pub next_cursor: Option<String>,
}

/// The reports on one link while it had one destination.
#[derive(Debug, Serialize, JsonSchema)]
pub struct QueueEntry {
    /// It stands for these reports, and for none that come later.
    pub id: i64,
    /// The link as it is now.
    pub link: Link,
    /// The destination that was reported.
    pub url: String,
    /// Whether the operator has disabled the link for that destination.
    #[serde(rename = "refused")]
    pub is_refused: bool,
    /// How many reports there are.
    pub count: u64,
    /// The latest ten, newest first.
    pub reports: Vec<Report>,
    /// When they were dismissed; null while they are open.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub dismissed_at: Option<Timestamp>,
}

impl QueuePage {
    /// The most entries on a page.
    pub const LENGTH: usize = 50;
}

#[doc(hidden)]
impl Operator<'_> {
    /// A page of a view, for one link or for all. `cursor` is empty for the first.
    pub async fn queue(
        &self,
        view: QueueView,
        link: Option<&str>,
        cursor: &str,
    ) -> Result<QueuePage> {
        let store = self.shortener.store();
        let link = match link {
            Some(link) => Some(self.find(link).await?.id),
            None => None,
        };
        let after = (!cursor.is_empty()).then(|| read_cursor(cursor).ok_or_else(bad_cursor));
        let limit = QueuePage::LENGTH as u32 + 1;
        let mut found = ReportQueue::of(store).page(view, link, after.transpose()?, limit).await?;
        let has_more = found.len() > QueuePage::LENGTH;
        found.truncate(QueuePage::LENGTH);
        let last = found.last().filter(|_| has_more).map(|entry| entry.place);

        let records = store.links(&Vec::from_iter(found.iter().map(|entry| entry.link))).await?;
        let ids = Vec::from_iter(records.iter().map(|record| record.id));
        let holds = HoldRow::of_links(store, &ids).await?;
        let views = self.with_owners(records.clone()).await?;
        let links = HashMap::<_, _>::from_iter(ids.into_iter().zip(records.iter().zip(views)));
        let entries = found.into_iter().filter_map(|entry| {
            let dismissed_at = Timestamp::from_millisecond(entry.place.rank).ok();
            let (record, link) = links.get(&entry.link)?;
            Some(QueueEntry {
                id: entry.id,
                link: link.clone(),
                is_refused: self.hold_for(record, &entry.url, &holds).is_none(),
                url: entry.url,
                count: entry.count,
                reports: entry.latest.into_iter().map(reports::view).collect(),
                dismissed_at: dismissed_at.filter(|_| view == QueueView::Dismissed),
            })
        });
        let next_cursor = last.map(|place| format!("{}.{}", place.rank, place.oldest));
        Ok(QueuePage { entries: entries.collect(), next_cursor })
    }

    /// How many entries a view has.
    pub async fn queue_length(&self, view: QueueView) -> Result<u64> {
        Ok(ReportQueue::of(self.shortener.store()).length(view).await?)
    }
}

fn read_cursor(text: &str) -> Option<QueuePlace> {
    let (rank, oldest) = text.split_once('.')?;
    Some(QueuePlace { rank: rank.parse().ok()?, oldest: oldest.parse().ok()? })
}
