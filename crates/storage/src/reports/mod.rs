//! Abuse reports: the operator's queue, and the queue of the background check.

mod add;
mod queue;

use std::collections::BTreeSet;

use diesel::dsl::{count_star, min};
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use jiff::Timestamp;

pub use self::queue::{QueueEntry, QueuePlace, QueueView, ReportQueue};
use crate::database::{Connection, Sql, WRITE_PAUSE};
use crate::error::Result;
use crate::schema::{count, reports, time};
use crate::{LinkId, Store};

/// One transaction changes the reports of at most this many consecutive ids.
const IDS_PER_PIECE: i64 = 5000;

/// One report. Nothing is kept about who made it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportRecord {
    /// The link that was reported.
    pub link: LinkId,
    /// Its destination at the time.
    pub url: String,
    /// What the reporter wrote, if anything.
    pub reason: String,
    /// When.
    pub created_at: Timestamp,
    /// What following the destination found, once that has been done.
    pub finding: Option<String>,
}

/// The open reports on one link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportGroup {
    /// The id of the oldest, which stands for them all.
    pub id: i64,
    /// The link.
    pub link: LinkId,
    /// How many there are.
    pub count: u64,
    /// The latest ten, newest first.
    pub latest: Vec<ReportRecord>,
}

impl Store {
    /// Up to `limit` links with open reports, most reported first.
    pub async fn open_reports(&self, limit: u32) -> Result<Vec<ReportGroup>> {
        let open = reports::table.filter(reports::dismissed_at.is_null());
        let groups = open
            .group_by(reports::link_id)
            .select((min(reports::id).assume_not_null(), reports::link_id, count_star()))
            .order((count_star().desc(), min(reports::id)))
            .limit(limit.into());
        self.database
            .snapshot(move |db| {
                Box::pin(async move {
                    let mut found = Vec::new();
                    for (id, link, total) in db.load::<_, (i64, i64, i64)>(groups).await? {
                        let of_link = open.filter(reports::link_id.eq(link));
                        let rows =
                            db.load(of_link.order(reports::id.desc()).limit(10).select(COLUMNS));
                        let latest = rows.await?.into_iter().map(record).collect();
                        found.push(ReportGroup {
                            id,
                            link: LinkId(link),
                            count: count(total),
                            latest,
                        });
                    }
                    Ok(found)
                })
            })
            .await
    }

    /// Closes the open report `id` and all others on its link, and says how many.
    pub async fn dismiss_reports(&self, id: i64) -> Result<u64> {
        let Some((link, None)) = self.report_state(id).await? else { return Ok(0) };
        let now = self.now().as_millisecond();
        let change = |sql: &mut Sql| _ = sql.push("dismissed_at = ").integer(now);
        self.update_in_pieces(link, change, |sql| _ = sql.push("dismissed_at IS NULL")).await
    }

    /// Reopens report `id` and those that were dismissed with it, and says how many.
    pub async fn reopen_reports(&self, id: i64) -> Result<u64> {
        let Some((link, Some(at))) = self.report_state(id).await? else { return Ok(0) };
        let change = |sql: &mut Sql| _ = sql.push("dismissed_at = NULL");
        self.update_in_pieces(link, change, |sql| _ = sql.push("dismissed_at = ").integer(at)).await
    }

    /// Up to `limit` reports that have not been checked, oldest first.
    pub async fn unchecked_reports(&self, limit: u32) -> Result<Vec<ReportRecord>> {
        let unchecked = reports::table.filter(reports::finding.is_null());
        let query = unchecked.order(reports::id).limit(limit.into()).select(COLUMNS);
        Ok(self.database.read(move |db| db.load(query)).await?.into_iter().map(record).collect())
    }

    /// The ids of up to `limit` of the oldest unchecked reports, and of as many of the newest.
    #[doc(hidden)]
    pub async fn unchecked_report_ids(&self, limit: u32) -> Result<BTreeSet<i64>> {
        let unchecked = reports::table.filter(reports::finding.is_null());
        let ids = unchecked.select(reports::id).limit(limit.into());
        self.database
            .read(move |db| {
                Box::pin(async move {
                    let mut found: Vec<i64> = db.load(ids.order(reports::id)).await?;
                    if found.len() == limit as usize {
                        found.extend(db.load::<_, i64>(ids.order(reports::id.desc())).await?);
                    }
                    Ok(found.into_iter().collect())
                })
            })
            .await
    }

    /// Up to 1,000 reports, each with its id.
    #[doc(hidden)]
    pub async fn reports_by_id(&self, ids: &[i64]) -> Result<Vec<(i64, ReportRecord)>> {
        let wanted = reports::table.filter(reports::id.eq_any(ids.to_vec()));
        let query = wanted.select((reports::id, COLUMNS));
        let rows: Vec<(i64, _)> = self.database.read(move |db| db.load(query)).await?;
        Ok(rows.into_iter().map(|(id, row)| (id, record(row))).collect())
    }

    /// Marks as checked all reports on the same link and destination as `report`.
    pub async fn record_finding(&self, report: &ReportRecord, finding: String) -> Result<()> {
        let change = |sql: &mut Sql| _ = sql.push("finding = ").text(&finding);
        let alike = |sql: &mut Sql| _ = sql.push("finding IS NULL AND url = ").text(&report.url);
        self.update_in_pieces(report.link.0, change, alike).await.map(drop)
    }

    /// Makes a `change` to those reports on `link` that meet a `condition`, and says how many.
    ///
    /// The oldest, which stands for them all, comes last, so that what broke off can be repeated.
    async fn update_in_pieces(
        &self,
        link: i64,
        change: impl Fn(&mut Sql),
        condition: impl Fn(&mut Sql),
    ) -> Result<u64> {
        let mut query = Sql::default();
        query.push("SELECT DISTINCT id / ").integer(IDS_PER_PIECE);
        condition(query.push(" FROM reports WHERE link_id = ").integer(link).push(" AND "));
        query.push(" ORDER BY 1 DESC");
        let query = query.giving::<BigInt>();
        let pieces: Vec<i64> = self.database.read(move |db| db.load(query)).await?;
        let mut changed = 0;
        for first in pieces.into_iter().map(|piece| piece * IDS_PER_PIECE) {
            if changed > 0 {
                tokio::time::sleep(WRITE_PAUSE).await;
            }
            let mut update = Sql::default();
            change(update.push("UPDATE reports SET "));
            update.push(" WHERE id BETWEEN ").integer(first);
            update.push(" AND ").integer(first + IDS_PER_PIECE - 1);
            condition(update.push(" AND link_id = ").integer(link).push(" AND "));
            changed += self.database.write(move |db| db.execute(update)).await? as u64;
        }
        Ok(changed)
    }

    async fn report_state(&self, id: i64) -> Result<Option<(i64, Option<i64>)>> {
        let query = reports::table.find(id).select((reports::link_id, reports::dismissed_at));
        self.database.read(move |db| db.first(query)).await
    }
}

/// 0 if there are no reports.
pub(crate) async fn newest_id(db: &mut Connection) -> Result<i64> {
    let query = reports::table.select(reports::id).order(reports::id.desc()).limit(1);
    Ok(db.first(query).await?.unwrap_or(0))
}

const COLUMNS: (
    reports::link_id,
    reports::url,
    reports::reason,
    reports::created_at,
    reports::finding,
) = (reports::link_id, reports::url, reports::reason, reports::created_at, reports::finding);

fn record(row: (i64, String, Vec<u8>, i64, Option<String>)) -> ReportRecord {
    let (link, url, reason, created_at, finding) = row;
    let reason = String::from_utf8_lossy(&reason).into_owned();
    ReportRecord { link: LinkId(link), url, reason, created_at: time(created_at), finding }
}
