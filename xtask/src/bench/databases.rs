//! The databases that measurements are taken on.

use anyhow::Result;
use shorthop_testkit::{Postgres, Settings};

use super::Options;
use super::report::heading;

/// `measure` is given an empty database, and a function to call once it has filled it.
pub(super) fn on_both(
    options: &Options,
    subject: &str,
    measure: impl Fn(&Options, &Settings, &dyn Fn()) -> Result<()>,
) -> Result<()> {
    heading(&format!("{subject} on SQLite, on both cores"));
    measure(options, &options.settings(), &|| ())?;
    heading("The same on PostgreSQL");
    let server = Postgres::start();
    // Autovacuum would do it within a minute, in the middle of the measurements.
    let settle = || drop(server.sql("VACUUM ANALYZE"));
    measure(options, &options.settings().set("database-url", server.url()), &settle)
}

pub(super) fn durable_postgres() -> Postgres {
    Postgres::start_with(&["fsync=on", "synchronous_commit=on", "full_page_writes=on"])
}
