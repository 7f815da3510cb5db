//! What a database says about itself, for someone who is looking for trouble.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Text};
use jiff::Timestamp;

use crate::Store;
use crate::changes::advance;
use crate::error::Result;
use crate::schema::{links, time};

#[doc(hidden)]
#[derive(Debug)]
pub struct Checkup<'a>(&'a Store);

impl<'a> Checkup<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// Commits a write that changes nothing.
    pub async fn try_writing(&self) -> Result<()> {
        self.0.database.write(|db| Box::pin(advance(db, "domains", 0))).await.map(drop)
    }

    /// The first flaw that SQLite's quick check finds. It reads the whole file.
    pub async fn damage(&self) -> Result<Option<String>> {
        let read = self.0.database.read(|db| {
            let verdict =
                db.dialect("(SELECT quick_check FROM pragma_quick_check LIMIT 1)", "'ok'");
            db.first::<_, String>(diesel::select(sql::<Text>(verdict)))
        });
        Ok(read.await?.filter(|verdict| verdict != "ok"))
    }

    /// Whether it is an SQLite file that every user of the machine can read.
    pub fn is_open_to_all(&self) -> bool {
        let allows =
            |path: &Path, bit| path.metadata().is_ok_and(|it| it.permissions().mode() & bit != 0);
        self.0.sqlite_file().is_some_and(|file| {
            allows(file, 0o004) && file.ancestors().skip(1).all(|folder| allows(folder, 0o001))
        })
    }

    /// The time by PostgreSQL's clock. SQLite has none but ours.
    pub async fn clock(&self) -> Result<Option<Timestamp>> {
        if self.0.sqlite_file().is_some() {
            return Ok(None);
        }
        let millis = sql::<BigInt>("(extract(epoch FROM clock_timestamp()) * 1000)::bigint");
        Ok(self.0.database.read(|db| db.first(diesel::select(millis))).await?.map(time))
    }

    /// When the latest link was made.
    pub async fn latest_link(&self) -> Result<Option<Timestamp>> {
        let query = links::table.order(links::id.desc()).select(links::created_at).limit(1);
        Ok(self.0.database.read(move |db| db.first(query)).await?.map(time))
    }
}
