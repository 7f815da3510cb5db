//! What forms did, kept for a day. The contents are opaque here.

use diesel::prelude::*;
use jiff::SignedDuration;

use crate::Store;
use crate::changes::advance;
use crate::error::Result;
use crate::schema::receipts;

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// For all together. Beyond it, the oldest make room.
const MAX_BYTES: i64 = 256 << 20;
/// What a row takes besides its contents, with its index entries.
const ROW_BYTES: i64 = 200;
const ROWS_PER_DELETION: i64 = 200;

/// The receipts of a store.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Receipts<'a>(&'a Store);

impl<'a> Receipts<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// Adds an empty receipt. `false` if there is one with this id.
    pub async fn claim(self, id: [u8; 32]) -> Result<bool> {
        let now = self.0.now().as_millisecond();
        let claimed = self.0.database.write(move |db| {
            Box::pin(async move {
                let row = (
                    receipts::id.eq(id.to_vec()),
                    receipts::created_at.eq(now),
                    receipts::position.eq(advance(db, "receipt_bytes", ROW_BYTES).await?),
                );
                let insert = diesel::insert_into(receipts::table).values(row);
                Ok(db.execute(insert.on_conflict_do_nothing()).await? > 0)
            })
        });
        claimed.await
    }

    /// Sets or replaces a receipt's contents.
    pub async fn fill(self, id: [u8; 32], sealed: Vec<u8>) -> Result<()> {
        let filled = self.0.database.write(move |db| {
            Box::pin(async move {
                let end = advance(db, "receipt_bytes", sealed.len() as i64).await?;
                let columns = (receipts::position.eq(end), receipts::sealed.eq(sealed));
                db.execute(diesel::update(receipts::table.find(id.to_vec())).set(columns)).await?;
                let oldest = receipts::table.filter(receipts::position.le(end - MAX_BYTES));
                db.execute(diesel::delete(oldest)).await.map(drop)
            })
        });
        filled.await
    }

    pub async fn remove(self, id: [u8; 32]) -> Result<()> {
        let delete = diesel::delete(receipts::table.find(id.to_vec()));
        self.0.database.write(move |db| db.execute(delete)).await.map(drop)
    }

    /// `None` if there is no such receipt, and `Some(None)` if it is still empty.
    pub async fn read(self, id: [u8; 32]) -> Result<Option<Option<Vec<u8>>>> {
        let query = receipts::table.find(id.to_vec()).select(receipts::sealed);
        self.0.database.read(move |db| db.first(query)).await
    }

    /// Deletes those from over a day ago, or from as far ahead by a clock that was wrong.
    pub async fn forget_old(self) -> Result<()> {
        let (now, span) = (self.0.now().as_millisecond(), KEPT_FOR.as_millis() as i64);
        let old = receipts::table.filter(receipts::created_at.not_between(now - span, now + span));
        let some = old.order(receipts::position).select(receipts::id).limit(ROWS_PER_DELETION);
        loop {
            let ids: Vec<Vec<u8>> = self.0.database.read(move |db| db.load(some)).await?;
            if ids.is_empty() {
                return Ok(());
            }
            let delete = diesel::delete(old.filter(receipts::id.eq_any(ids)));
            self.0.database.write(move |db| db.execute(delete)).await?;
        }
    }
}
