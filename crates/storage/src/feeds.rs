//! The last good copy of each blocklist feed, and how its downloads have gone.

use diesel::prelude::*;
use jiff::Timestamp;

use crate::Store;
use crate::changes::advance;
use crate::database::Connection;
use crate::error::Result;
use crate::schema::{count, feed_parts, feeds, time};

/// Entries are kept in parts of about this size, so that no statement or buffer is large.
const PART_BYTES: usize = 512 * 1024;

/// A feed, without its entries.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FeedRecord {
    /// What identifies its source.
    pub id: String,
    /// Its source, as it may be shown.
    pub label: String,
    /// Changes with its entries. `None` if it has never loaded.
    pub revision: Option<i64>,
    /// How many entries it has.
    pub entries: u64,
    /// What makes the next download conditional.
    pub validator: Option<String>,
    /// The last success, whether or not anything had changed.
    pub updated_at: Option<Timestamp>,
    /// The last attempt.
    pub checked_at: Option<Timestamp>,
    /// Failed attempts since the last success.
    pub failures: u64,
    /// Why the last attempt failed, if it did.
    pub error: Option<String>,
}

impl Store {
    /// All feeds.
    pub async fn feeds(&self) -> Result<Vec<FeedRecord>> {
        self.database.read(|db| Box::pin(all(db))).await
    }

    /// Makes these, given by id and label, the only feeds. Those that stay keep their copy.
    pub async fn set_feeds(&self, wanted: Vec<(String, String)>) -> Result<()> {
        let ids: Vec<String> = wanted.iter().map(|(id, _)| id.clone()).collect();
        self.database
            .write(move |db| {
                Box::pin(async move {
                    advance(db, "safety", 1).await?;
                    db.execute(diesel::delete(feeds::table.filter(feeds::id.ne_all(ids)))).await?;
                    for (id, label) in wanted {
                        let row = (feeds::id.eq(id), feeds::label.eq(label));
                        let insert = diesel::insert_into(feeds::table).values(row);
                        db.execute(insert.on_conflict_do_nothing()).await?;
                    }
                    Ok(())
                })
            })
            .await
    }

    /// Replaces a feed's copy with `lines`, one entry each.
    pub async fn store_feed(
        &self,
        id: &str,
        lines: String,
        validator: Option<String>,
    ) -> Result<()> {
        let (id, now) = (id.to_owned(), self.now());
        let entries = lines.lines().count() as i64;
        self.database
            .write(move |db| {
                Box::pin(async move {
                    let revision = advance(db, "safety", 1).await?;
                    let copy = (
                        feeds::revision.eq(revision),
                        feeds::entries.eq(entries),
                        feeds::validator.eq(validator),
                    );
                    db.execute(diesel::update(feeds::table.find(&id)).set(copy)).await?;
                    db.execute(diesel::delete(
                        feed_parts::table.filter(feed_parts::feed_id.eq(&id)),
                    ))
                    .await?;
                    for (number, part) in (0_i64..).zip(parts(&lines)) {
                        let row = (
                            feed_parts::feed_id.eq(&id),
                            feed_parts::part.eq(number),
                            feed_parts::lines.eq(part),
                        );
                        db.execute(diesel::insert_into(feed_parts::table).values(row)).await?;
                    }
                    succeeded(db, id, now).await
                })
            })
            .await
    }

    /// Notes an attempt that brought no new copy: because of `error`, or since nothing had changed.
    pub async fn note_feed_check(&self, id: &str, error: Option<String>) -> Result<()> {
        let (id, now) = (id.to_owned(), self.now());
        self.database
            .write(move |db| {
                Box::pin(async move {
                    let Some(error) = error else { return succeeded(db, id, now).await };
                    let failure = (
                        feeds::checked_at.eq(now.as_millisecond()),
                        feeds::failures.eq(feeds::failures + 1),
                        feeds::error.eq(error.replace('\0', "")),
                    );
                    db.execute(diesel::update(feeds::table.find(id)).set(failure)).await.map(drop)
                })
            })
            .await
    }

    /// Passes all entries to `add`, some lines at a time, and returns the feeds as they were then.
    pub async fn read_feeds<T: Send + 'static>(
        &self,
        mut sink: T,
        add: fn(&mut T, &str),
    ) -> Result<(Vec<FeedRecord>, T)> {
        self.database
            .snapshot(move |db| {
                Box::pin(async move {
                    let keys = feed_parts::table.select((feed_parts::feed_id, feed_parts::part));
                    for key in db.load::<_, (String, i64)>(keys).await? {
                        let part = feed_parts::table.find(key).select(feed_parts::lines);
                        add(&mut sink, &db.first::<_, String>(part).await?.unwrap_or_default());
                    }
                    Ok((all(db).await?, sink))
                })
            })
            .await
    }
}

async fn succeeded(db: &mut Connection, id: String, now: Timestamp) -> Result<()> {
    let success = (
        feeds::updated_at.eq(now.as_millisecond()),
        feeds::checked_at.eq(now.as_millisecond()),
        feeds::failures.eq(0),
        feeds::error.eq(None::<String>),
        feeds::told.eq(0),
    );
    db.execute(diesel::update(feeds::table.find(id)).set(success)).await.map(drop)
}

async fn all(db: &mut Connection) -> Result<Vec<FeedRecord>> {
    let rows: Vec<(_, _, _, _, _, Option<i64>, Option<i64>, _, _, i64)> =
        db.load(feeds::table.order((feeds::label, feeds::id))).await?;
    let feeds = rows.into_iter().map(
        |(id, label, revision, entries, validator, updated_at, checked_at, failures, error, _)| {
            FeedRecord {
                id,
                label,
                revision,
                entries: count(entries),
                validator,
                updated_at: updated_at.map(time),
                checked_at: checked_at.map(time),
                failures: count(failures),
                error,
            }
        },
    );
    Ok(feeds.collect())
}

fn parts(mut lines: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while !lines.is_empty() {
        let line_end = lines.bytes().skip(PART_BYTES).position(|byte| byte == b'\n');
        let (part, rest) = lines.split_at(line_end.map_or(lines.len(), |at| PART_BYTES + at + 1));
        parts.push(part);
        lines = rest;
    }
    parts
}
