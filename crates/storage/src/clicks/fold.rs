//! Folding appended records away.
//!
//! Records are first merged, with no lock held. A large result is stored back as sorted pieces, and
//! each piece is added in a transaction of its own, so that no other write waits long for a fold.

use diesel::prelude::*;

use super::apply;
use super::encoding::{FORMAT, decode, merge};
use crate::database::Connection;
use crate::error::Result;
use crate::schema::click_records as records;
use crate::{Store, changes};

/// Sixteen seconds of one busy server.
const RECORDS_PER_MERGE: i64 = 64;

/// Records are added to the sum so many at a time, which bounds the memory that a merge takes.
const RECORDS_PER_STEP: usize = 4;

impl Store {
    /// Folds the records that are waiting, whoever appended them.
    pub async fn fold_clicks(&self) -> Result<()> {
        loop {
            let (ids, pieces) = self.merge_oldest(false, RECORDS_PER_MERGE).await?;
            let more_wait = ids.len() as i64 == RECORDS_PER_MERGE;
            // Whoever took some of them may not have seen the rest.
            let overtaken = !self.replace_records(ids, pieces).await?;
            while let (ids, piece) = self.merge_oldest(true, 1).await?
                && !ids.is_empty()
            {
                self.replace_records(ids, piece).await?;
            }
            if !more_wait && !overtaken {
                return Ok(());
            }
        }
    }

    /// The ids of the oldest records of one kind, and their sum in pieces.
    async fn merge_oldest(&self, merged: bool, limit: i64) -> Result<(Vec<i64>, Vec<Vec<u8>>)> {
        let waiting = records::table
            .filter(records::format.eq(FORMAT).and(records::merged.eq(i64::from(merged))));
        let oldest = waiting.order(records::id).limit(limit).select(records::id);
        self.database
            .read(move |db| {
                Box::pin(async move {
                    let (ids, mut pieces) = (db.load::<_, i64>(oldest).await?, Vec::new());
                    for step in ids.chunks(RECORDS_PER_STEP) {
                        // A record that has gone meanwhile makes the claim fail.
                        for &id in step {
                            let one = records::table.find(id).select(records::counts);
                            pieces.extend(db.first::<_, Vec<u8>>(one).await?);
                        }
                        pieces = merge(&pieces);
                    }
                    Ok((ids, pieces))
                })
            })
            .await
    }

    /// Turns records into rows, or into pieces. `false` if another fold has taken one of them.
    async fn replace_records(&self, ids: Vec<i64>, pieces: Vec<Vec<u8>>) -> Result<bool> {
        if ids.is_empty() {
            return Ok(true);
        }
        self.database
            .write(move |db| {
                Box::pin(async move {
                    match (claim(db, ids).await?, &pieces[..]) {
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

/// Deletes the records if all are still there.
async fn claim(db: &mut Connection, ids: Vec<i64>) -> Result<bool> {
    // One fold at a time, which also makes the cap on referrers exact.
    changes::advance(db, "folds", 1).await?;
    let wanted = ids.len() as i64;
    let ours = records::table.filter(records::id.eq_any(ids));
    let all_there = db.first(ours.clone().count()).await? == Some(wanted);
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
