//! A daily copy of an SQLite database.
//!
//! It takes no lease and tells of a failure directly, since a full disk stops every write to the
//! database too.

mod folder;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::civil::Date;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use shorthop_domain::Day;
use shorthop_service::Notifier;
use shorthop_storage::Store;
use tokio::time::sleep;

pub use self::folder::BackupFolder;

const LOOK_EVERY: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_secs(900);

pub(crate) struct Backups {
    store: Store,
    folder: PathBuf,
    keep: usize,
    notifier: Option<Notifier>,
    newest: Gauge,
    failing: Gauge,
}

impl Backups {
    pub(crate) fn new(
        store: Store,
        folder: PathBuf,
        keep: u16,
        notifier: Option<Notifier>,
        registry: &mut Registry,
    ) -> anyhow::Result<Self> {
        ensure!(store.sqlite_file().is_some(), "it copies SQLite only; use pg_dump for PostgreSQL");
        let (newest, failing) = (Gauge::default(), Gauge::default());
        let help = "When the newest backup was made; 0 if there is none";
        registry.register("backup_timestamp_seconds", help, newest.clone());
        registry.register("backup_failing", "1 while today's backup fails", failing.clone());
        Ok(Self { store, folder, keep: keep.into(), notifier, newest, failing })
    }

    /// Never ends. The operator is told once for each day that fails.
    pub(crate) async fn run(self) {
        let mut told = None;
        loop {
            let today = Day::of(self.store.now()).date();
            let result = self.back_up(today).await;
            self.failing.set(result.is_err().into());
            self.newest.set(self.newest_time(today).unwrap_or(0));
            let Err(error) = result else {
                sleep(LOOK_EVERY).await;
                continue;
            };
            let cause = format!("{error:#}");
            tracing::error!(cause, "cannot make today's backup");
            if let Some(notifier) = self.notifier.as_ref().filter(|_| told != Some(today)) {
                match notifier.tell_of_backup(&cause).await {
                    Ok(()) => told = Some(today),
                    Err(cause) => tracing::warn!(cause, "cannot notify the operator"),
                }
            }
            sleep(RETRY_AFTER).await;
        }
    }

    /// Older copies go only once today's is whole.
    async fn back_up(&self, today: Date) -> anyhow::Result<()> {
        let (folder, name) = (BackupFolder(&self.folder), || self.folder.display().to_string());
        folder.create().and_then(|()| folder.remove_leftovers()).with_context(name)?;
        let copy = folder.path(today);
        if !copy.is_file() {
            self.store.backup(&copy).await?;
            tracing::info!(copy = %copy.display(), "made a backup");
        }
        let (path, keep) = (self.folder.clone(), self.keep);
        let rotated = tokio::task::spawn_blocking(move || BackupFolder(&path).rotate(today, keep));
        rotated.await?.with_context(|| format!("cannot delete an old copy in {}", name()))
    }

    fn newest_time(&self, today: Date) -> Option<i64> {
        let folder = BackupFolder(&self.folder);
        let made = folder.path(folder.newest(today).ok()??).metadata().ok()?.modified().ok()?;
        Some(jiff::Timestamp::try_from(made).ok()?.as_second())
    }
}
