//! Leases, by which a job runs on one node at a time.

use std::time::Duration;

use diesel::prelude::*;
use diesel::query_dsl::methods::FilterDsl;

use crate::Store;
use crate::error::Result;
use crate::schema::leases;

impl Store {
    /// Takes or renews a lease for `term`. `false` while another holder's term lasts.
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
