//! Folding appended records away.
//!
//! Records are first merged, with no lock held. A large result is stored back as sorted pieces, and
//! each piece is added in a transaction of its own, so that no other write waits long for a fold.

use diesel::prelude::*;

use super::encoding::{FIRST_FORMAT, FORMAT, decode, merge, upgrade};
use super::{apply, rollup};
use crate::database::Connection;
use crate::error::{Error, Result};
use crate::schema::click_records as records;
use crate::{Store, Timeline};

/// Sixteen seconds of one busy server.
const RECORDS_PER_MERGE: i64 = 64;

/// Records are added to the sum so many at a time, which bounds the memory that a merge takes.
const RECORDS_PER_STEP: usize = 4;

/// Some of the oldest records, and their sum.
struct Merged {
    ids: Vec<i64>,
    pieces: Vec<Vec<u8>>,
    /// On any other, the ids may be those of other records.
    timeline: Timeline,
}

impl Store {
    /// Folds the records that are waiting, whoever appended them.
    pub async fn fold_clicks(&self) -> Result<()> {
        loop {
            let mut more_wait = false;
            if let Some(merged) = self.merge_oldest(false, RECORDS_PER_MERGE).await? {
                more_wait = merged.ids.len() as i64 == RECORDS_PER_MERGE;
                // Whoever took some of them may not have seen the rest.
                more_wait |= !self.replace_records(merged).await?;
            }
            while let Some(piece) = self.merge_oldest(true, 1).await? {
                self.replace_records(piece).await?;
            }
            if !more_wait {
                return Ok(());
            }
        }
    }

    /// The oldest records of one kind, if there are any.
    async fn merge_oldest(&self, merged: bool, limit: i64) -> Result<Option<Merged>> {
        let waiting = records::table
            .filter(records::format.between(FIRST_FORMAT, FORMAT))
            .filter(records::merged.eq(i64::from(merged)));
        let oldest = waiting.order(records::id).limit(limit).select(records::id);
        let read = self.database.read(move |db| {
            Box::pin(async move {
                let ids = db.load::<_, i64>(oldest).await?;
                if ids.is_empty() {
                    return Ok(None);
                }
                let (timeline, mut pieces) = (Timeline::read(db).await?, Vec::new());
                for step in ids.chunks(RECORDS_PER_STEP) {
                    // A record that has gone meanwhile makes the claim fail.
                    for &id in step {
                        let one =
                            records::table.find(id).select((records::format, records::counts));
                        let found = db.first(one).await?;
                        pieces.extend(found.map(|(format, record)| upgrade(format, record)));
                    }
                    pieces = merge_aside(db.dialect(true, false), pieces).await?;
                }
                Ok(Some(Merged { ids, pieces, timeline }))
            })
        });
        read.await
    }

    /// Turns records into rows, or into pieces. `false` if another fold has taken one of them.
    async fn replace_records(&self, merged: Merged) -> Result<bool> {
        let Merged { ids, pieces, timeline } = merged;
        self.database
            .write(move |db| {
                Box::pin(async move {
                    match (claim(db, ids, timeline).await?, &pieces[..]) {
                        (false, _) => return Ok(false),
                        (true, [only]) => apply::add(db, decode(only).collect()).await?,
                        (true, _) => store_pieces(db, &pieces).await?,
                    }
                    Ok(true)
                })
            })
            .await
    }
}

/// Merges away from the threads that serve requests, as work on SQLite is already.
async fn merge_aside(has_own_thread: bool, records: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
    if has_own_thread {
        return Ok(merge(&records));
    }
    tokio::task::spawn_blocking(move || merge(&records)).await.map_err(Error::query)
}

/// Deletes the records if all are still there.
async fn claim(db: &mut Connection, ids: Vec<i64>, timeline: Timeline) -> Result<bool> {
    // One fold at a time, which also makes the cap on referrers exact.
    rollup::lock(db).await?;
    let wanted = ids.len() as i64;
    let ours = records::table.filter(records::id.eq_any(ids));
    let all_there = Timeline::read(db).await? == timeline
        && db.first(ours.clone().count()).await? == Some(wanted);
    if all_there {
        db.execute(diesel::delete(ours)).await?;
    }
    Ok(all_there)
}

async fn store_pieces(db: &mut Connection, pieces: &[Vec<u8>]) -> Result<()> {
    for piece in pieces {
        let row = (records::format.eq(FORMAT), records::merged.eq(1), records::counts.eq(piece));
        db.execute(diesel::insert_into(records::table).values(row)).await?;
    }
    Ok(())
}
