//! Abuse reports: the operator's queue, and the queue of the background check.

use diesel::dsl::{count_star, min};
use diesel::prelude::*;
use jiff::Timestamp;

use crate::error::Result;
use crate::schema::{count, reports, time};
use crate::{LinkId, LinkRecord, Store};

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
    /// Stores a report on `link` as it is now.
    pub async fn add_report(&self, link: &LinkRecord, reason: &str) -> Result<()> {
        let row = (
            reports::link_id.eq(link.id.0),
            reports::url.eq(link.url.clone()),
            reports::reason.eq(reason.as_bytes().to_vec()),
            reports::created_at.eq(self.now().as_millisecond()),
        );
        let insert = diesel::insert_into(reports::table).values(row);
        self.database.write(move |db| db.execute(insert)).await.map(drop)
    }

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
        let open = reports::table
            .filter(reports::link_id.eq(link))
            .filter(reports::dismissed_at.is_null());
        let update =
            diesel::update(open).set(reports::dismissed_at.eq(self.now().as_millisecond()));
        Ok(self.database.write(move |db| db.execute(update)).await? as u64)
    }

    /// Reopens report `id` and those that were dismissed with it, and says how many.
    pub async fn reopen_reports(&self, id: i64) -> Result<u64> {
        let Some((link, Some(at))) = self.report_state(id).await? else { return Ok(0) };
        let closed =
            reports::table.filter(reports::link_id.eq(link)).filter(reports::dismissed_at.eq(at));
        let update = diesel::update(closed).set(reports::dismissed_at.eq(None::<i64>));
        Ok(self.database.write(move |db| db.execute(update)).await? as u64)
    }

    /// Up to `limit` reports that have not been checked, oldest first.
    pub async fn unchecked_reports(&self, limit: u32) -> Result<Vec<ReportRecord>> {
        let unchecked = reports::table.filter(reports::finding.is_null());
        let query = unchecked.order(reports::id).limit(limit.into()).select(COLUMNS);
        Ok(self.database.read(move |db| db.load(query)).await?.into_iter().map(record).collect())
    }

    /// Marks as checked all reports on the same link and destination as `report`.
    pub async fn record_finding(&self, report: &ReportRecord, finding: String) -> Result<()> {
        let alike = reports::table
            .filter(reports::link_id.eq(report.link.0))
            .filter(reports::url.eq(report.url.clone()))
            .filter(reports::finding.is_null());
        let update = diesel::update(alike).set(reports::finding.eq(finding));
        self.database.write(move |db| db.execute(update)).await.map(drop)
    }

    async fn report_state(&self, id: i64) -> Result<Option<(i64, Option<i64>)>> {
        let query = reports::table.find(id).select((reports::link_id, reports::dismissed_at));
        self.database.read(move |db| db.first(query)).await
    }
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
