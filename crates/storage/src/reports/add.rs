//! Storing a report, within the bounds on what strangers can make the database keep.
//!
//! Beyond a bound a report still has its link checked, so that filling the bound hides nothing.

use diesel::prelude::*;
use shorthop_domain::Day;

use crate::changes::{advance, counter};
use crate::database::Connection;
use crate::error::Result;
use crate::links::is_erased;
use crate::schema::{counters, reports};
use crate::{LinkId, LinkRecord, Store};

const MAX_OPEN_PER_LINK: i64 = 1000;
/// For all links together.
const MAX_BYTES_PER_DAY: i64 = 64 << 20;
/// What a row takes besides its URL and its reason, with its index entries.
const ROW_BYTES: usize = 256;

impl Store {
    /// Stores a report on `link` as it is now.
    ///
    /// Once the link has 1,000 open reports, or the day's have taken 64 MiB, an open report on the
    /// same destination is queued for another check instead.
    pub async fn add_report(&self, link: &LinkRecord, reason: &str) -> Result<()> {
        let (link, url, now) = (link.id.0, link.url.clone(), self.now());
        let mut reason = reason.as_bytes().to_vec();
        self.database
            .write(move |db| {
                Box::pin(async move {
                    let bytes = (ROW_BYTES + url.len() + reason.len()) as i64;
                    let fits = bytes_on(db, Day::of(now)).await? + bytes <= MAX_BYTES_PER_DAY;
                    if is_erased(db, LinkId(link)).await? {
                        return Ok(());
                    }
                    if !fits || is_full(db, link).await? {
                        if check_again(db, link, &url).await? {
                            return Ok(());
                        }
                        // The first on a destination is always kept, but without its text.
                        reason.clear();
                    }
                    let row = (
                        reports::link_id.eq(link),
                        reports::url.eq(url),
                        reports::reason.eq(reason),
                        reports::created_at.eq(now.as_millisecond()),
                    );
                    let insert = diesel::insert_into(reports::table);
                    match id_after_erased(db).await? {
                        Some(id) => db.execute(insert.values((reports::id.eq(id), row))).await?,
                        None => db.execute(insert.values(row)).await?,
                    };
                    advance(db, "report_bytes", bytes).await.map(drop)
                })
            })
            .await
    }
}

/// What the reports of `today` have taken. Others who add one wait until this transaction ends.
async fn bytes_on(db: &mut Connection, today: Day) -> Result<i64> {
    // Any other day starts anew, also one that a wrong clock put in the future.
    if advance(db, "report_day", 0).await? != today.0 {
        for (name, value) in [("report_day", today.0), ("report_bytes", 0)] {
            let row = counters::table.find(name);
            db.execute(diesel::update(row).set(counters::value.eq(value))).await?;
        }
    }
    counter(db, "report_bytes").await
}

/// The id for a new report, if SQLite would choose an erased one's. An open page may still name that.
async fn id_after_erased(db: &mut Connection) -> Result<Option<i64>> {
    if db.dialect(false, true) {
        return Ok(None);
    }
    let erased = counter(db, "erased_report").await?;
    Ok((super::newest_id(db).await? < erased).then_some(erased + 1))
}

async fn is_full(db: &mut Connection, link: i64) -> Result<bool> {
    let open =
        reports::table.filter(reports::link_id.eq(link).and(reports::dismissed_at.is_null()));
    let last = open.select(reports::id).limit(1).offset(MAX_OPEN_PER_LINK - 1);
    Ok(db.first::<_, i64>(last).await?.is_some())
}

/// Forgets the finding of the latest open report on this destination, if there is one.
async fn check_again(db: &mut Connection, link: i64, url: &str) -> Result<bool> {
    let open =
        reports::table.filter(reports::link_id.eq(link).and(reports::dismissed_at.is_null()));
    let latest = open.filter(reports::url.eq(url)).order(reports::id.desc()).limit(1);
    let Some(id) = db.first::<_, i64>(latest.select(reports::id)).await? else { return Ok(false) };
    let update = diesel::update(reports::table.find(id)).set(reports::finding.eq(None::<String>));
    db.execute(update).await.map(|_| true)
}
