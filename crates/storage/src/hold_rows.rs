//! Holds exactly as they are stored, so that placing or lifting one can be taken back.

use diesel::prelude::*;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shorthop_domain::{Action, Cause};

use crate::database::LIST_LENGTH;
use crate::editor::Editor;
use crate::error::Result;
use crate::links::is_erased;
use crate::schema::{holds, named, time};
use crate::{Hold, LinkId, Store};

/// One hold. Its time tells it from a later one with the same cause and subject.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HoldRow {
    pub link: LinkId,
    pub cause: Cause,
    pub subject: String,
    /// The key of a page that new links may not lead to meanwhile.
    pub refuses: Option<String>,
    pub created_at: Timestamp,
}

impl HoldRow {
    /// All holds on these links.
    pub async fn of_links(store: &Store, links: &[LinkId]) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for chunk in links.chunks(LIST_LENGTH) {
            let ids = Vec::from_iter(chunk.iter().map(|link| link.0));
            let query = holds::table.filter(holds::link_id.eq_any(ids));
            let query = query.order((holds::link_id, holds::cause, holds::subject));
            let rows: Vec<(i64, String, String, Option<String>, i64)> =
                store.database.read(move |db| db.load(query)).await?;
            for (link, cause, subject, refuses, at) in rows {
                let (link, cause, created_at) = (LinkId(link), named(&cause)?, time(at));
                found.push(Self { link, cause, subject, refuses, created_at });
            }
        }
        Ok(found)
    }

    pub fn hold(&self) -> Hold {
        Hold::new(self.link, self.cause, &self.subject)
    }
}

impl Editor<'_> {
    /// Places holds, and returns those that were not in place.
    pub async fn add_rows(&self, rows: Vec<HoldRow>) -> Result<Vec<HoldRow>> {
        self.change_rows(rows, Action::Held).await
    }

    /// Lifts holds, and returns those that were still exactly so.
    pub async fn lift_rows(&self, rows: Vec<HoldRow>) -> Result<Vec<HoldRow>> {
        self.change_rows(rows, Action::Released).await
    }

    async fn change_rows(&self, rows: Vec<HoldRow>, action: Action) -> Result<Vec<HoldRow>> {
        let mut changed = Vec::new();
        for chunk in rows.chunks(LIST_LENGTH).map(<[HoldRow]>::to_vec) {
            let written = self.write(move |db, author| {
                Box::pin(async move {
                    let mut changed = Vec::new();
                    for row in chunk {
                        let (link, cause, subject, at) = (
                            holds::link_id.eq(row.link.0),
                            holds::cause.eq(row.cause.as_str()),
                            holds::subject.eq(row.subject.clone()),
                            holds::created_at.eq(row.created_at.as_millisecond()),
                        );
                        let count = if is_erased(db, row.link).await? {
                            0
                        } else if action == Action::Held {
                            let values =
                                (link, cause, subject, at, holds::refuses.eq(row.refuses.clone()));
                            let insert = diesel::insert_into(holds::table).values(values);
                            db.execute(insert.on_conflict_do_nothing()).await?
                        } else {
                            let same = holds::table.filter(link.and(cause).and(subject).and(at));
                            db.execute(diesel::delete(same)).await?
                        };
                        changed.extend((count > 0).then_some(row));
                    }
                    let events = Vec::from_iter(changed.iter().map(|row| row.hold().event(action)));
                    author.record(db, &events).await?;
                    Ok(changed)
                })
            });
            changed.extend(written.await?);
        }
        Ok(changed)
    }
}
