//! The jobs that watch new links, and tell the operator what they find.

mod chains;
mod message;
mod notifier;
mod pacer;
mod watcher;

use std::sync::Arc;
use std::time::Duration;

use shorthop_blocklist::tenant_domain;
use shorthop_domain::WaveState;
use shorthop_storage::{
    Activity, Arrivals, ChainChecks, QueueView, ReportQueue, SecondPass, Waves,
};
use tokio::sync::Mutex;

pub use self::notifier::Notifier;
pub use self::watcher::Watcher;
use super::{JobOptions, TICK, watched};
use crate::Shortener;
use crate::error::Result;
use crate::metrics::Backlog;

const MINUTE: Duration = Duration::from_secs(60);
const COUNT_BACKLOG_EVERY: Duration = Duration::from_secs(15);

pub(super) async fn run(shortener: &Shortener, options: &JobOptions) {
    let (store, watcher) = (shortener.store(), Mutex::new(Watcher::new(shortener, options)));
    let logged = Mutex::new(Backlog::default());
    tokio::join!(
        watched(shortener, "watching new links", 2 * TICK, || async {
            watcher.lock().await.catch_up().await
        }),
        watched(shortener, "holding waves and accounts", 4 * TICK, || async {
            Ok(SecondPass::run_due(store, tenant_domain).await?)
        }),
        watched(shortener, "forgetting old counts", MINUTE, || async {
            Arrivals::of(store).forget_old().await?;
            Activity::of(store).forget_old().await?;
            Ok(Waves::of(store).forget_old().await?)
        }),
        watched(shortener, "counting the backlog", COUNT_BACKLOG_EVERY, || async {
            let backlog = backlog(shortener).await?;
            shortener.0.metrics.backlog.store(Some(Arc::new(backlog)));
            let mut logged = logged.lock().await;
            if let Some((links, keyless)) = watcher.lock().await.take_minute()
                && (links > 0 || *logged != backlog)
            {
                let Backlog { open_waves, held_waves, reports, chains } = backlog;
                tracing::info!(
                    links,
                    keyless,
                    open_waves,
                    held_waves,
                    reports,
                    chains,
                    "the last minute"
                );
                *logged = backlog;
            }
            Ok(())
        }),
        chains::keep_following(shortener, options.auto_moderate),
        notifier::keep_telling(shortener, options.notifier.as_ref()),
    );
}

async fn backlog(shortener: &Shortener) -> Result<Backlog> {
    let store = shortener.store();
    Ok(Backlog {
        open_waves: Waves::of(store).count(WaveState::Open).await?,
        held_waves: Waves::of(store).count(WaveState::Held).await?,
        reports: ReportQueue::of(store).length(QueueView::Open).await?,
        chains: ChainChecks::of(store).length().await?,
    })
}
