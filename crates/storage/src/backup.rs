//! Copying an SQLite database while it is in use.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use diesel::sql_types::Text;

use crate::Store;
use crate::database::{Address, Connection, Database, Sql, SqliteFile};
use crate::error::{Error, Result};

impl Store {
    /// Writes a consistent, compact copy of an SQLite database to a file that does not exist yet.
    /// The copy has passed SQLite's integrity check.
    pub async fn backup(&self, target: &Path) -> Result<()> {
        let Address::Sqlite(file) = self.database.address() else {
            return Err(Error::Backup("it is not SQLite; use pg_dump or an export".into()));
        };
        if target.exists() {
            return Err(Error::Backup(format!("{} exists already", target.display())));
        }
        copy(&self.database, file.path(), target.to_owned(), true).await
    }

    /// Its file, if it is SQLite.
    #[doc(hidden)]
    pub fn sqlite_file(&self) -> Option<&Path> {
        match self.database.address() {
            Address::Sqlite(file) => Some(file.path()),
            Address::Postgres(_) => None,
        }
    }
}

/// Called with the write lock held, so the copy is the last state before the migration. Checking
/// it would keep every other process waiting several times as long.
pub(crate) async fn before_migration(file: Arc<SqliteFile>, version: i64) -> Result<()> {
    let target = file.path().with_added_extension(format!("v{version}.backup"));
    tracing::info!(copy = %target.display(), "copying the database before migrating it");
    copy(&Database::at(Address::Sqlite(Arc::clone(&file)), 1)?, file.path(), target, false).await
}

/// The copy gets its name only when it is whole and on disk, and is as private as its `source`.
async fn copy(database: &Database, source: &Path, target: PathBuf, is_checked: bool) -> Result<()> {
    let failed = |path: &Path, cause| Error::Backup(format!("{}: {cause}", path.display()));
    let source = fs::metadata(source).map_err(|cause| failed(source, cause))?;
    // SQLite would take a name that begins with `file:` for a URI.
    let absolute = std::path::absolute(&target).map_err(|cause| failed(&target, cause))?;
    let partial = format!("{}.{:08x}.partial", absolute.display(), rand::random::<u32>());
    database
        .read(move |db| {
            Box::pin(async move {
                let failed = |cause| failed(&target, cause);
                let file = File::create_new(&partial).map_err(failed)?;
                // Some file systems, such as FAT, have no permissions to set.
                file.set_permissions(source.permissions()).ok();
                drop(file);
                let vacuum = diesel::sql_query("VACUUM INTO ?").bind::<Text, _>(partial.clone());
                let copied = match db.execute(vacuum).await {
                    Ok(_) if is_checked => check(db, &partial).await,
                    other => other.map(drop),
                };
                let result =
                    copied.and_then(|()| publish(Path::new(&partial), &target).map_err(failed));
                if result.is_err() {
                    fs::remove_file(&partial).ok();
                }
                result
            })
        })
        .await
}

async fn check(db: &mut Connection, copy: &str) -> Result<()> {
    db.execute(diesel::sql_query("ATTACH ? AS copy").bind::<Text, _>(copy.to_owned())).await?;
    let mut query = Sql::default();
    query.push("PRAGMA copy.integrity_check(1)");
    let verdict = db.first::<_, String>(query.giving::<Text>()).await;
    db.script("DETACH copy").await?;
    match verdict?.unwrap_or_default() {
        verdict if verdict == "ok" => Ok(()),
        flaw => Err(Error::Backup(format!("the copy fails its integrity check: {flaw}"))),
    }
}

fn publish(partial: &Path, target: &Path) -> io::Result<()> {
    File::options().write(true).open(partial)?.sync_all()?;
    fs::rename(partial, target)?;
    match std::path::absolute(target)?.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}
