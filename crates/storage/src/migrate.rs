//! Bringing a database up to this program's schema.
//!
//! diesel's own harness takes no lock, runs DDL on every start, and knows nothing of newer schemas.

use diesel::dsl::{max, sql};
use diesel::prelude::*;
use diesel::sql_types::{Bool, Text};

use crate::backup;
use crate::database::{Address, Connection, Database};
use crate::error::{Error, Result};
use crate::schema::shorthop_migrations as applied;

pub(crate) struct Migration {
    /// The oldest schema version whose programs still work once this has run.
    compatible_from: i64,
    sqlite: &'static str,
    postgres: &'static str,
}

macro_rules! migration {
    ($file:literal, compatible_from = $version:literal) => {
        Migration {
            compatible_from: $version,
            sqlite: include_str!(concat!("../", env!("MIGRATIONS_FOLDER"), "/sqlite/", $file)),
            postgres: include_str!(concat!("../", env!("MIGRATIONS_FOLDER"), "/postgres/", $file)),
        }
    };
}

/// A migration's version is its place here, from 1. A released one is never edited.
pub(crate) const MIGRATIONS: &[Migration] = &[
    migration!("0001_initial.sql", compatible_from = 1),
    migration!("0002_options_domains_teams.sql", compatible_from = 1),
];

/// The key is "shorthop" in ASCII.
const POSTGRES_LOCK: &str = "SELECT pg_advisory_xact_lock(x'73686f7274686f70'::bigint)";

pub(crate) async fn run(database: &Database, migrations: &'static [Migration]) -> Result<()> {
    let ours = migrations.len() as i64;
    if database.read(move |db| Box::pin(version(db, ours))).await? >= ours {
        return Ok(());
    }
    let address = database.address().clone();
    database
        .write(move |db| {
            Box::pin(async move {
                db.take_as_long_as_needed().await?;
                db.script(db.dialect("", POSTGRES_LOCK)).await?;
                // Another process may have migrated while we waited for the lock.
                let found = version(db, ours).await?;
                if let Address::Sqlite(file) = address
                    && (1..ours).contains(&found)
                {
                    backup::before_migration(file, found).await?;
                }
                for (version, migration) in (1..).zip(migrations).skip(found as usize) {
                    db.script(db.dialect(migration.sqlite, migration.postgres)).await?;
                    let row = (
                        applied::version.eq::<i64>(version),
                        applied::compatible_from.eq(migration.compatible_from),
                    );
                    db.execute(diesel::insert_into(applied::table).values(row)).await?;
                }
                Ok(())
            })
        })
        .await
}

/// `SQL_ASCII` will do: it stores our UTF-8 as it comes, and no query counts characters or changes
/// the case of any but ASCII.
pub(crate) async fn check_encoding(database: &Database) -> Result<()> {
    let Address::Postgres(_) = database.address() else { return Ok(()) };
    let query = diesel::select(sql::<Text>("current_setting('server_encoding')"));
    match database.read(|db| db.first::<_, String>(query)).await? {
        Some(name) if !["UTF8", "SQL_ASCII"].contains(&&*name) => Err(Error::Encoding(name)),
        _ => Ok(()),
    }
}

pub(crate) async fn is_new(database: &Database) -> Result<bool> {
    Ok(database.read(|db| Box::pin(version(db, MIGRATIONS.len() as i64))).await? == 0)
}

pub(crate) async fn check_current(database: &Database) -> Result<()> {
    let ours = MIGRATIONS.len() as i64;
    let found = database.read(move |db| Box::pin(version(db, ours))).await?;
    if found < ours { Err(Error::Outdated { found, ours }) } else { Ok(()) }
}

/// The database's version, 0 if it is new, or an error if a program at `ours` cannot use it.
async fn version(db: &mut Connection, ours: i64) -> Result<i64> {
    if !has_table(db, "shorthop_migrations").await? {
        return Ok(0);
    }
    let newest = applied::table.select((max(applied::version), max(applied::compatible_from)));
    match db.first::<_, (Option<i64>, Option<i64>)>(newest).await?.unwrap_or_default() {
        (_, Some(needed)) if needed > ours => Err(Error::TooNew { needed, ours }),
        // Development builds gave these numbers to parts of schema 2.
        (Some(2..=6), _) if !has_table(db, "webhooks").await? => Err(Error::Unreleased),
        (version, _) => Ok(version.unwrap_or(0)),
    }
}

async fn has_table(db: &mut Connection, name: &'static str) -> Result<bool> {
    let tables = db.dialect(
        "sqlite_schema WHERE name",
        "pg_tables WHERE schemaname = ANY (current_schemas(false)) AND tablename",
    );
    let exists = sql::<Bool>(&format!("EXISTS (SELECT 1 FROM {tables} = '{name}')"));
    Ok(db.first(diesel::select(exists)).await? == Some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_in_the_folders_is_listed() {
        for database in ["sqlite", "postgres"] {
            let folder = format!("{}/{database}", env!("MIGRATIONS_FOLDER"));
            assert_eq!(std::fs::read_dir(folder).unwrap().count(), MIGRATIONS.len());
        }
    }

    #[tokio::test]
    async fn a_file_is_copied_before_a_migration_changes_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("links.db").display().to_string();
        let version_of = async |path: &str| {
            Database::new(path, 1).unwrap().read(|db| Box::pin(version(db, 2))).await.unwrap()
        };
        run(&Database::new(&path, 1).unwrap(), &MIGRATIONS[..1]).await.unwrap();
        run(&Database::new(&path, 1).unwrap(), &MIGRATIONS[..2]).await.unwrap();

        assert_eq!(version_of(&path).await, 2);
        assert_eq!(version_of(&format!("{path}.v1.backup")).await, 1);
    }
}
