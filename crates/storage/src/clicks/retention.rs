//! Forgetting old detail. Totals are kept for good.

use diesel::prelude::*;
use jiff::SignedDuration;
use shorthop_domain::Day;

use crate::Store;
use crate::error::Result;
use crate::schema::{click_details as details, click_writers};

/// No server retries one record for this long.
const WRITER_MEMORY: SignedDuration = SignedDuration::from_hours(90 * 24);

impl Store {
    /// Deletes the detail of the days before `first_kept`, in transactions that each stay short.
    pub async fn forget_click_detail(&self, first_kept: Day) -> Result<()> {
        let old = details::table.filter(details::day.lt(first_kept.0));
        let mut after = 0;
        loop {
            let later = details::table.filter(details::link_id.gt(after)).order(details::link_id);
            let boundary = later.select(details::link_id).offset(5000).limit(1);
            let last = self.database.read(move |db| db.first::<_, i64>(boundary)).await?;
            let step = old.filter(details::link_id.between(after + 1, last.unwrap_or(i64::MAX)));
            let any = step.select(details::link_id).limit(1);
            if self.database.read(move |db| db.first::<_, i64>(any)).await?.is_some() {
                self.database.write(move |db| db.execute(diesel::delete(step))).await?;
            }
            let Some(last) = last else { break };
            after = last;
        }
        // Not from the present, which a wrong clock may have moved.
        let cutoff =
            first_kept.start().min(self.now()).as_millisecond() - WRITER_MEMORY.as_millis() as i64;
        let gone = diesel::delete(click_writers::table.filter(click_writers::seen_at.lt(cutoff)));
        self.database.write(move |db| db.execute(gone)).await.map(drop)
    }
}
