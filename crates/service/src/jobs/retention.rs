//! Deleting what has grown too old.

use std::time::Duration;

use shorthop_domain::Day;
use shorthop_storage::{Receipts, Retention, SteadyClock, Teams};

use super::{JobOptions, watched};
use crate::Shortener;

/// How often the clock by which detail is deleted moves on.
const RETENTION_TICK: Duration = Duration::from_secs(600);

/// Deletes old receipts and sessions, and the detail of clicks whenever another day has grown too old.
pub(super) async fn keep_forgetting(shortener: &Shortener, options: &JobOptions) {
    let state = tokio::sync::Mutex::new((SteadyClock::new(shortener.store().clone()), None));
    watched(shortener, "retention", RETENTION_TICK, || async {
        let (clock, done) = &mut *state.lock().await;
        let now = clock.now().await?;
        Teams::of(shortener.store()).forget_old(now).await?;
        let mut stats_days = options.stats_days;
        if options.is_guest() {
            stats_days =
                stats_days.max(Retention::of(shortener.store()).days().await?.unwrap_or(0));
        }
        let first_kept = Day(Day::of(now).0 + 1 - i64::from(stats_days));
        if *done != Some(first_kept) {
            shortener.store().forget_click_detail(first_kept).await?;
            *done = Some(first_kept);
        }
        Ok(Receipts::of(shortener.store()).forget_old().await?)
    })
    .await;
}
