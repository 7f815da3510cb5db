//! The reports as the console shows them: one entry for each link and reported destination.

use diesel::prelude::*;
use diesel::sql_types::{BigInt, Nullable, Text};
use jiff::Timestamp;

use super::{COLUMNS, ReportRecord, record};
use crate::database::{LIST_LENGTH, Sql, WRITE_PAUSE};
use crate::error::Result;
use crate::schema::{count, reports, time};
use crate::{LinkId, Store};

const LATEST_SHOWN: i64 = 10;

/// The report queue of a store.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct ReportQueue<'a>(&'a Store);

/// Which entries to list.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueView {
    /// Open reports on links that no cause holds, most reported first.
    Open,
    /// Open reports on links that are held, most reported first.
    Disabled,
    /// Reports that were dismissed together, latest first.
    Dismissed,
}

/// A place in a view.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Queryable)]
pub struct QueuePlace {
    /// The number of reports, or when they were dismissed.
    pub rank: i64,
    /// The id of the oldest.
    pub oldest: i64,
}

/// The reports on one link while it had one destination.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct QueueEntry {
    /// The id of the newest, so that it does not stand for reports that come later.
    pub id: i64,
    pub place: QueuePlace,
    pub link: LinkId,
    pub url: String,
    pub count: u64,
    /// The latest ten, newest first.
    pub latest: Vec<ReportRecord>,
}

#[derive(Queryable)]
struct Group {
    place: QueuePlace,
    id: i64,
    link: i64,
    url: String,
    dismissed_at: Option<i64>,
    count: i64,
}

type GroupRow = ((BigInt, BigInt), BigInt, BigInt, Text, Nullable<BigInt>, BigInt);

impl<'a> ReportQueue<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// Up to `limit` entries after the place `after`, on one link or on any.
    pub async fn page(
        self,
        view: QueueView,
        link: Option<LinkId>,
        after: Option<QueuePlace>,
        limit: u32,
    ) -> Result<Vec<QueueEntry>> {
        let rank = if view == QueueView::Dismissed { "dismissed_at" } else { "count(*)" };
        let mut sql = Sql::default();
        sql.push("SELECT ")
            .push(rank)
            .push(", min(id), max(id), link_id, url, dismissed_at, count(*)");
        groups(&mut sql, view, link);
        if let Some(after) = after {
            sql.push(" HAVING (-").push(rank).push(", min(id)) > (");
            sql.integer(after.rank.saturating_neg()).push(", ").integer(after.oldest).push(")");
        }
        sql.push(" ORDER BY 1 DESC, 2 LIMIT ").integer(limit.into());
        let read = self.0.database.snapshot(move |db| {
            Box::pin(async move {
                let mut entries = Vec::new();
                for group in db.load::<_, Group>(sql.giving::<GroupRow>()).await? {
                    let mut ids = members(group.link, &group.url, group.dismissed_at, group.id);
                    ids.push(" ORDER BY id DESC LIMIT ").integer(LATEST_SHOWN);
                    let ids: Vec<i64> = db.load(ids.giving::<BigInt>()).await?;
                    let latest = reports::table.filter(reports::id.eq_any(ids));
                    let latest = db.load(latest.order(reports::id.desc()).select(COLUMNS)).await?;
                    entries.push(QueueEntry {
                        id: group.id,
                        place: group.place,
                        link: LinkId(group.link),
                        url: group.url,
                        count: count(group.count),
                        latest: latest.into_iter().map(record).collect(),
                    });
                }
                Ok(entries)
            })
        });
        read.await
    }

    /// How many entries a view has.
    pub async fn length(self, view: QueueView) -> Result<u64> {
        let mut sql = Sql::default();
        groups(sql.push("SELECT count(*) FROM (SELECT 1"), view, None);
        sql.push(") AS entries");
        let length = self.0.database.read(move |db| db.first(sql.giving::<BigInt>())).await?;
        Ok(length.map_or(0, count))
    }

    /// The ids of the open reports of an entry, without any that came after it was read.
    pub async fn open_in(self, entry: i64) -> Result<Vec<i64>> {
        let Some((link, url, _)) = self.newest(entry).await? else { return Ok(Vec::new()) };
        self.ids(members(link, &url, None, entry)).await
    }

    /// The ids of the reports of a dismissed entry, and when they were dismissed.
    pub async fn dismissed_in(self, entry: i64) -> Result<Option<(Vec<i64>, Timestamp)>> {
        let Some((link, url, Some(at))) = self.newest(entry).await? else { return Ok(None) };
        Ok(Some((self.ids(members(link, &url, Some(at), entry)).await?, time(at))))
    }

    /// Dismisses those of these reports that are open, and returns them.
    pub async fn dismiss(self, ids: &[i64], at: Timestamp) -> Result<Vec<i64>> {
        self.mark(ids, None, Some(at.as_millisecond())).await
    }

    /// Reopens those of these reports that were dismissed at this time, and returns them.
    pub async fn reopen(self, ids: &[i64], at: Timestamp) -> Result<Vec<i64>> {
        self.mark(ids, Some(at.as_millisecond()), None).await
    }

    async fn mark(self, ids: &[i64], from: Option<i64>, to: Option<i64>) -> Result<Vec<i64>> {
        let mut changed = Vec::new();
        for chunk in ids.chunks(LIST_LENGTH) {
            if !changed.is_empty() {
                tokio::time::sleep(WRITE_PAUSE).await;
            }
            let mut sql = Sql::default();
            match to {
                Some(at) => sql.push("UPDATE reports SET dismissed_at = ").integer(at),
                None => sql.push("UPDATE reports SET dismissed_at = NULL"),
            };
            dismissed(sql.push(" WHERE "), from).push(" AND id IN ").integers(chunk);
            sql.push(" RETURNING id");
            let update = sql.giving::<BigInt>();
            changed.extend(self.0.database.write(move |db| db.load::<_, i64>(update)).await?);
        }
        Ok(changed)
    }

    async fn newest(self, entry: i64) -> Result<Option<(i64, String, Option<i64>)>> {
        let columns = (reports::link_id, reports::url, reports::dismissed_at);
        let query = reports::table.find(entry).select(columns);
        self.0.database.read(move |db| db.first(query)).await
    }

    async fn ids(self, members: Sql) -> Result<Vec<i64>> {
        self.0.database.read(move |db| db.load(members.giving::<BigInt>())).await
    }
}

fn groups(sql: &mut Sql, view: QueueView, link: Option<LinkId>) {
    const HELD: &str = "EXISTS (SELECT 1 FROM holds h WHERE h.link_id = r.link_id)";
    sql.push(" FROM reports r WHERE dismissed_at IS ");
    match view {
        QueueView::Open => sql.push("NULL AND NOT ").push(HELD),
        QueueView::Disabled => sql.push("NULL AND ").push(HELD),
        QueueView::Dismissed => sql.push("NOT NULL"),
    };
    if let Some(link) = link {
        sql.push(" AND link_id = ").integer(link.0);
    }
    sql.push(" GROUP BY link_id, url, dismissed_at");
}

/// Selects the ids of an entry's reports.
fn members(link: i64, url: &str, dismissed_at: Option<i64>, newest: i64) -> Sql {
    let mut sql = Sql::default();
    sql.push("SELECT id FROM reports WHERE link_id = ").integer(link);
    sql.push(" AND id <= ").integer(newest).push(" AND url = ").text(url);
    dismissed(sql.push(" AND "), dismissed_at);
    sql
}

fn dismissed(sql: &mut Sql, at: Option<i64>) -> &mut Sql {
    match at {
        Some(at) => sql.push("dismissed_at = ").integer(at),
        None => sql.push("dismissed_at IS NULL"),
    }
}
