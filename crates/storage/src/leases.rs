//! Leases, by which a job runs on one node at a time.

use std::time::Duration;

use diesel::prelude::*;
use diesel::query_dsl::methods::FilterDsl;
use tokio::time::Instant;

use crate::Store;
use crate::error::Result;
use crate::schema::leases;

/// An expiry that is less than this ahead is added to, rather than replaced.
const STANDSTILL_MS: i64 = 1000;

/// The upper half of a guest's id. Other ids are random throughout.
const GUEST: i64 = 0x6775_6573;

/// One node's claim on a lease. Another's has lapsed when this node has watched it go unrenewed for
/// a term, so no two clocks are ever compared.
#[doc(hidden)]
#[derive(Debug)]
pub struct Lease {
    name: &'static str,
    holder: i64,
    term: Duration,
    /// The row as it was last read, and since when it has been so.
    watched: Option<(Claim, Instant)>,
}

/// Who has a [`Lease`].
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leadership {
    Ours,
    /// Another node, which has renewed it since the last look.
    Renewed,
    /// Another node, as far as is known.
    Unchanged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Queryable)]
struct Claim {
    holder: i64,
    /// By its holder's clock. Nodes of the first release go by it.
    expires_at: i64,
}

impl Lease {
    pub fn new(name: &'static str, holder: i64, term: Duration) -> Self {
        Self { name, holder, term, watched: None }
    }

    /// A new id for a holder. A guest loses its lease as soon as a server asks for it.
    pub fn new_holder(is_guest: bool) -> i64 {
        if is_guest { GUEST << 32 | i64::from(rand::random::<u32>()) } else { rand::random() }
    }

    /// Takes or renews the lease, unless another node has it.
    pub async fn take(&mut self, store: &Store) -> Result<Leadership> {
        let row = leases::table.find(self.name).select((leases::holder, leases::expires_at));
        let found: Option<Claim> = store.database.read(move |db| db.first(row)).await?;
        if let Some(theirs) = found.filter(|claim| claim.holder != self.holder) {
            match self.watched {
                _ if theirs.holder >> 32 == GUEST && self.holder >> 32 != GUEST => {}
                Some((seen, since)) if seen == theirs && since.elapsed() >= self.term => {}
                Some((seen, _)) if seen == theirs => return Ok(Leadership::Unchanged),
                earlier => {
                    self.watched = Some((theirs, Instant::now()));
                    return Ok(earlier.map_or(Leadership::Unchanged, |_| Leadership::Renewed));
                }
            }
        }
        // A renewal must change the row, even on a clock that stands still.
        let old = found.unwrap_or(Claim { holder: self.holder, expires_at: 0 });
        let expires_at = store.now().as_millisecond() + self.term.as_millis() as i64;
        let is_no_later = (expires_at..expires_at + STANDSTILL_MS).contains(&old.expires_at);
        let expires_at = if is_no_later { old.expires_at + 1 } else { expires_at };
        let ours = (leases::holder.eq(self.holder), leases::expires_at.eq(expires_at));
        let upsert = diesel::insert_into(leases::table)
            .values((leases::name.eq(self.name), ours))
            .on_conflict(leases::name)
            .do_update()
            .set(ours);
        let as_found = leases::holder.eq(old.holder).and(leases::expires_at.eq(old.expires_at));
        let replace = FilterDsl::filter(upsert, leases::holder.eq(self.holder).or(as_found));
        let taken = store.database.write(move |db| db.execute(replace)).await? > 0;
        Ok(if taken { Leadership::Ours } else { Leadership::Renewed })
    }
}

impl Store {
    /// Takes or renews a lease for `term`. `false` while another holder's term lasts, by the clocks
    /// of both.
    pub async fn take_lease(
        &self,
        name: &'static str,
        holder: i64,
        term: Duration,
    ) -> Result<bool> {
        let now = self.now().as_millisecond();
        let claim =
            (leases::holder.eq(holder), leases::expires_at.eq(now + term.as_millis() as i64));
        let upsert = diesel::insert_into(leases::table)
            .values((leases::name.eq(name), claim))
            .on_conflict(leases::name)
            .do_update()
            .set(claim);
        let take =
            FilterDsl::filter(upsert, leases::holder.eq(holder).or(leases::expires_at.le(now)));
        Ok(self.database.write(move |db| db.execute(take)).await? > 0)
    }

    /// Gives up a lease, if `holder` has it.
    pub async fn release_lease(&self, name: &'static str, holder: i64) -> Result<()> {
        let ours = QueryDsl::filter(leases::table.find(name), leases::holder.eq(holder));
        self.database.write(move |db| db.execute(diesel::delete(ours))).await.map(drop)
    }
}
