//! Noticing that the database may have gone back in time.
//!
//! After a failover or a restore the latest links may be gone, and their ids and codes given to
//! others. Whatever a node learnt before then must be checked before it is used again.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use diesel::dsl::sql;
use diesel::expression::SqlLiteral;
use diesel::prelude::*;
use diesel::sql_types::Text;

use crate::database::{Connection, LIST_LENGTH};
use crate::error::{Error, Result};
use crate::schema::links;
use crate::{LinkId, Store};

/// Another server has another start time, and a restored table is in another file. Any role may
/// ask, and a pooler does not hide the answer.
const ON_POSTGRES: &str =
    "concat(extract(epoch FROM pg_postmaster_start_time()), '/', pg_relation_filenode('links'))";

/// Restoring into an open file raises this number.
const ON_SQLITE: &str = "(SELECT CAST(schema_version AS TEXT) FROM pragma_schema_version)";

/// A stretch of a database's life in which no commit was undone. It also ends with harmless events,
/// such as a restart.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timeline(u32);

/// Tells a link from another that has its id on another [`Timeline`].
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity(u32);

impl Timeline {
    /// The one that the database is on.
    pub async fn of(store: &Store) -> Result<Self> {
        store.database.read(|db| Box::pin(Self::read(db))).await
    }

    /// The one that the database is on, and which links have these ids on it.
    pub async fn identify(
        store: &Store,
        ids: Vec<LinkId>,
    ) -> Result<(Self, HashMap<LinkId, Identity>)> {
        let read = store.database.snapshot(move |db| {
            Box::pin(async move {
                let mut found = HashMap::new();
                for chunk in ids.chunks(LIST_LENGTH) {
                    let query = links::table
                        .filter(links::id.eq_any(Vec::from_iter(chunk.iter().map(|id| id.0))))
                        .select((links::id, links::code_key, links::created_at));
                    for (id, key, created_at) in db.load::<_, (i64, String, i64)>(query).await? {
                        found.insert(LinkId(id), Identity::of(&key, created_at));
                    }
                }
                Ok((Self::read(db).await?, found))
            })
        });
        read.await
    }

    pub(crate) async fn read(db: &mut Connection) -> Result<Self> {
        let query = diesel::select(Self::column(db));
        let text: Option<String> = db.first(query).await?;
        text.map(|text| Self::named(&text)).ok_or_else(|| Error::query("no timeline was selected"))
    }

    /// Selects the text that [`Self::named`] takes.
    pub(crate) fn column(db: &Connection) -> SqlLiteral<Text> {
        sql(db.dialect(ON_SQLITE, ON_POSTGRES))
    }

    pub(crate) fn named(text: &str) -> Self {
        Self(digest(text))
    }
}

impl Identity {
    /// Neither column ever changes.
    pub(crate) fn of(code_key: &str, created_at: i64) -> Self {
        Self(digest((code_key, created_at)))
    }
}

/// It is never stored, so it need only be the same within one process.
fn digest(value: impl Hash) -> u32 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value) as u32
}
