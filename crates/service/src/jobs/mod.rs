//! Background work. What only one node should do runs under a lease, and its queues are rows.

mod feeds;
mod health;
mod reports;

use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use shorthop_blocklist::Source;
use shorthop_domain::Day;
use shorthop_storage::{Leadership, Lease, Receipts, SteadyClock, Timeline};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use self::feeds::Feeds;
pub(crate) use self::health::Health;
use crate::Shortener;
use crate::error::{Error, Result};

const LEASE: &str = "jobs";
const LEASE_TERM: Duration = Duration::from_secs(6);
const LEASE_RENEWAL: Duration = Duration::from_secs(2);

/// How often a job looks whether there is work.
const TICK: Duration = Duration::from_millis(500);

/// Every node has the new list by then, so a second sweep catches the links that were made while
/// one still had the old.
const SETTLING: SignedDuration = SignedDuration::from_secs(8);

/// How often the clock by which detail is deleted moves on.
const RETENTION_TICK: Duration = Duration::from_secs(600);

/// What the background jobs do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobOptions {
    /// The blocklist's feeds; none by default. Give every node the same.
    pub feeds: Vec<Source>,
    /// Whether reported links' redirect chains are followed. On by default.
    pub check_reports: bool,
    /// For how many days the detail of clicks is kept; 400 by default.
    pub stats_days: u32,
}

/// Why the jobs could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A feed's file cannot be read, and there is no earlier copy of it.
    #[error("{0}: {1}")]
    Feed(Source, shorthop_blocklist::Error),
    /// The database failed.
    #[error(transparent)]
    Storage(#[from] Error),
}

/// The running jobs. Dropping this stops them, and leaves the lease to lapse.
#[derive(Debug)]
#[must_use]
pub struct Jobs {
    shortener: Shortener,
    holder: i64,
    task: JoinHandle<()>,
}

impl Default for JobOptions {
    fn default() -> Self {
        Self { feeds: Vec::new(), check_reports: true, stats_days: 400 }
    }
}

impl Shortener {
    /// Loads the feeds that are local files, then starts the jobs: feed downloads, sweeps, report
    /// checks and retention.
    pub async fn start_jobs(&self, options: JobOptions) -> Result<Jobs, StartError> {
        let feeds = Feeds::start(self.clone(), options.feeds.clone()).await?;
        let (shortener, holder) = (self.clone(), rand::random());
        self.0.job_health.note_leader();
        self.0.stats_days.store(options.stats_days, Ordering::Relaxed);
        let task = tokio::spawn(async move {
            let store = shortener.store();
            tokio::join!(
                watched(&shortener, "loading the blocklist", TICK, || shortener
                    .0
                    .blocklist
                    .refresh(store)),
                // For the records of a redirect server that died.
                watched(&shortener, "folding clicks", 20 * TICK, || async {
                    Ok(store.fold_clicks().await?)
                }),
                lead(&shortener, holder, &feeds, &options),
            );
        });
        Ok(Jobs { shortener: self.clone(), holder, task })
    }
}

impl Jobs {
    /// Stops the jobs and gives up the lease, so that another node takes over at once.
    pub async fn stop(mut self) {
        self.task.abort();
        (&mut self.task).await.ok();
        // If this fails, the lease lapses.
        timeout(LEASE_RENEWAL, self.shortener.store().release_lease(LEASE, self.holder)).await.ok();
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Runs the leased jobs whenever, and only while, this node has the lease.
async fn lead(shortener: &Shortener, holder: i64, feeds: &Feeds, options: &JobOptions) {
    let mut lease = Lease::new(LEASE, holder, LEASE_TERM);
    loop {
        if take(shortener, &mut lease).await {
            let jobs = async {
                tokio::join!(
                    feeds.keep_fresh(),
                    keep_swept(shortener),
                    reports::keep_checking(shortener, options.check_reports),
                    keep_forgetting(shortener, options.stats_days),
                )
            };
            let renewals = async {
                sleep(LEASE_RENEWAL).await;
                while timeout(LEASE_TERM - LEASE_RENEWAL, take(shortener, &mut lease)).await
                    == Ok(true)
                {
                    sleep(LEASE_RENEWAL).await;
                }
            };
            tokio::select! { _ = jobs => {}, () = renewals => {} }
            shortener.0.job_health.forget_failures();
        }
        sleep(TICK).await;
    }
}

/// Whether this node has the lease now.
async fn take(shortener: &Shortener, lease: &mut Lease) -> bool {
    let leadership = lease.take(shortener.store()).await.unwrap_or(Leadership::Unchanged);
    if leadership != Leadership::Unchanged {
        shortener.0.job_health.note_leader();
    }
    leadership == Leadership::Ours
}

/// Sweeps at start and after each change to the feeds or rules, and once more when that settles.
async fn keep_swept(shortener: &Shortener) {
    let done = tokio::sync::Mutex::new((None::<(Timeline, i64)>, None::<Timestamp>));
    watched(shortener, "sweeping links", TICK, || async {
        let (swept, again_at) = &mut *done.lock().await;
        let (store, now) = (shortener.store(), shortener.store().now());
        let version = (Timeline::of(store).await?, store.safety_version().await?);
        let changed = *swept != Some(version);
        // It is further off than it can be if the clock has gone back.
        let is_due = |at: Timestamp| at <= now || at.duration_since(now) > SETTLING;
        if changed || again_at.is_some_and(is_due) {
            // Holds first, so that a link passing from one cause to another is never active.
            let disabled = shortener.disable_unsafe(None, None).await?;
            let restored = shortener.release_cleared(None).await?;
            if disabled + restored > 0 {
                tracing::info!(disabled, restored, "swept the links");
            }
            (*swept, *again_at) =
                (Some(version), now.checked_add(SETTLING).ok().filter(|_| changed));
        }
        Ok(())
    })
    .await;
}

/// Deletes old receipts, and the detail of clicks whenever another day has grown too old.
async fn keep_forgetting(shortener: &Shortener, stats_days: u32) {
    let state = tokio::sync::Mutex::new((SteadyClock::new(shortener.store().clone()), None));
    watched(shortener, "retention", RETENTION_TICK, || async {
        let (clock, done) = &mut *state.lock().await;
        let first_kept = Day(Day::of(clock.now().await?).0 + 1 - i64::from(stats_days));
        if *done != Some(first_kept) {
            shortener.store().forget_click_detail(first_kept).await?;
            *done = Some(first_kept);
        }
        Ok(Receipts::of(shortener.store()).forget_old().await?)
    })
    .await;
}

/// [`repeat`], for a job whose lasting failure shows in the status.
async fn watched<T, F: Future<Output = Result<T>>>(
    shortener: &Shortener,
    name: &'static str,
    pause: Duration,
    job: impl Fn() -> F,
) {
    repeat(name, pause, || shortener.0.job_health.watch(name, Box::pin(job()))).await;
}

/// Runs `job` now and after every `pause`, for good. A run of failures is logged once.
async fn repeat<T, F: Future<Output = Result<T>>>(
    name: &str,
    pause: Duration,
    job: impl Fn() -> F,
) {
    let mut failing = false;
    loop {
        let failure = job().await.err();
        match (&failure, failing) {
            (Some(error), false) => {
                let cause = error.cause().unwrap_or_else(|| error.to_string());
                tracing::warn!(job = name, cause, "a background job failed and will be retried");
            }
            (None, true) => tracing::info!(job = name, "a background job works again"),
            _ => {}
        }
        failing = failure.is_some();
        sleep(if failing { pause.min(2 * TICK) } else { pause }).await;
    }
}
