//! Background work. What only one node should do runs under a lease, and its queues are rows.

mod feeds;
mod health;
mod leases;
mod moderation;
mod reports;
mod retention;
mod sweeps;
mod webhooks;

use std::sync::atomic::Ordering;
use std::time::Duration;

use shorthop_blocklist::Source;
use shorthop_storage::{Domains, Lease, Retention};
use tokio::task::JoinHandle;
use tokio::time::sleep;

use self::feeds::Feeds;
pub(crate) use self::health::Health;
pub use self::moderation::{Notifier, Watcher};
use crate::Shortener;
use crate::error::{Error, Result};

/// How often a job looks whether there is work.
const TICK: Duration = Duration::from_millis(500);

/// What the background jobs do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobOptions {
    /// The blocklist's feeds, in place of those in the database. Give every node the same.
    ///
    /// With none, which is the default, the program is a guest in the database: it leaves the feeds
    /// as they are, keeps the detail of clicks for at least as long as a server there has said, and
    /// runs the jobs that only one node does just while no server wants them. It sends no webhooks
    /// in a database that a server has used.
    pub feeds: Vec<Source>,
    /// Whether the program is no guest even without feeds, and so deletes any in the database. Off
    /// by default.
    pub owns_database: bool,
    /// Whether reported links' redirect chains are followed. On by default.
    pub check_reports: bool,
    /// Whether this node calls webhooks. On by default. Events are queued either way.
    pub send_webhooks: bool,
    /// For how many days the detail of clicks is kept; 400 by default.
    pub stats_days: u32,
    /// How many keyless links to one domain in an hour can be a wave; 100 by default.
    pub wave_links: u32,
    /// Whether waves are held, and new keyless links' redirects followed. Off by default.
    pub auto_moderate: bool,
    /// What tells the operator of waves, reports, requests for an account and failing feeds.
    #[doc(hidden)]
    pub notifier: Option<Notifier>,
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

/// The running jobs. Dropping this stops them, and leaves the leases to lapse.
#[derive(Debug)]
#[must_use]
pub struct Jobs {
    shortener: Shortener,
    holder: i64,
    task: JoinHandle<()>,
}

impl Default for JobOptions {
    fn default() -> Self {
        Self {
            feeds: Vec::new(),
            owns_database: false,
            check_reports: true,
            send_webhooks: true,
            stats_days: 400,
            wave_links: 100,
            auto_moderate: false,
            notifier: None,
        }
    }
}

impl JobOptions {
    fn is_guest(&self) -> bool {
        self.feeds.is_empty() && !self.owns_database
    }
}

impl Shortener {
    /// Loads the feeds that are local files, then starts the jobs: feed downloads, sweeps, report
    /// checks, watching for waves, webhooks and retention.
    pub async fn start_jobs(&self, options: JobOptions) -> Result<Jobs, StartError> {
        let feeds = Feeds::start(self.clone(), &options).await?;
        if !options.is_guest() {
            Retention::of(self.store()).set_days(options.stats_days).await.map_err(Error::from)?;
        }
        self.record_arrivals().await?;
        let (shortener, holder) = (self.clone(), Lease::new_holder(options.is_guest()));
        self.0.job_health.note_leader();
        self.0.stats_days.store(options.stats_days, Ordering::Relaxed);
        let task = tokio::spawn(async move {
            let (store, blocklist) = (shortener.store(), &shortener.0.blocklist);
            tokio::join!(
                watched(&shortener, "loading the blocklist", TICK, || blocklist.refresh(store)),
                watched(&shortener, "loading the domains", TICK, || async {
                    Ok(Domains::of(store).refresh().await?)
                }),
                // For the records of a redirect server that died.
                watched(&shortener, "folding clicks", 20 * TICK, || async {
                    Ok(store.fold_clicks().await?)
                }),
                leases::lead(&shortener, holder, &feeds, &options),
                leases::lead_moderation(&shortener, holder, &options),
                leases::lead_webhooks(&shortener, holder, &options),
            );
        });
        Ok(Jobs { shortener: self.clone(), holder, task })
    }
}

impl Jobs {
    /// Stops the jobs and gives up the leases, so that another node takes over at once.
    pub async fn stop(mut self) {
        self.task.abort();
        (&mut self.task).await.ok();
        leases::give_up_all(self.shortener.store(), self.holder).await;
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.task.abort();
    }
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
                let cause = error.for_log();
                tracing::warn!(job = name, cause, "a background job failed and will be retried");
            }
            (None, true) => tracing::info!(job = name, "a background job works again"),
            _ => {}
        }
        failing = failure.is_some();
        sleep(if failing { pause.min(2 * TICK) } else { pause }).await;
    }
}
