//! The change feed, by which every node learns which cached links to forget.
//!
//! Changes are numbered from one counter row. Its lock is held until the commit, so they become
//! visible in order and without gaps, which a PostgreSQL sequence does not promise.

use diesel::dsl::exists;
use diesel::prelude::*;

use crate::database::{Connection, Insert, LIST_LENGTH};
use crate::error::{Error, Result};
use crate::schema::{changes, counters, links, webhooks};
use crate::{LinkId, Store, Timeline};

/// A follower that is further behind than this forgets everything.
const RETAINED: i64 = 50_000;

/// What happened since a position in the feed.
#[derive(Debug, PartialEq, Eq)]
pub enum Changes {
    /// The links with these lower-case codes changed.
    Keys(Vec<String>),
    /// The feed no longer reaches back that far, or the database was restored: any link may differ.
    Unknown,
}

impl Store {
    /// The position of the latest change.
    pub async fn change_position(&self) -> Result<i64> {
        self.database.read_urgent(|db| Box::pin(counter(db, "changes"))).await
    }

    /// What changed after `position`, and the position to ask from next.
    pub async fn changes_since(&self, position: i64) -> Result<(Changes, i64)> {
        let read = self.database.read_urgent(move |db| {
            Box::pin(async move {
                let latest = counter(db, "changes").await?;
                Ok((between(db, position, latest).await?, latest))
            })
        });
        read.await
    }
}

/// A follower's place in the feed. A position means nothing on another [`Timeline`].
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangeFeed {
    position: i64,
    timeline: Timeline,
}

impl ChangeFeed {
    /// After the latest change.
    pub async fn at_end(store: &Store) -> Result<Self> {
        store.database.read_urgent(|db| Box::pin(Self::read(db))).await
    }

    pub fn timeline(&self) -> Timeline {
        self.timeline
    }

    /// Moves to the end, and says what changed on the way, if anything did.
    pub async fn advance(&mut self, store: &Store) -> Result<Option<Changes>> {
        let from = *self;
        let read = store.database.read_urgent(move |db| {
            Box::pin(async move {
                let end = Self::read(db).await?;
                if end.timeline != from.timeline {
                    return Ok((Changes::Unknown, end));
                }
                Ok((between(db, from.position, end.position).await?, end))
            })
        });
        let changes;
        (changes, *self) = read.await?;
        Ok((*self != from).then_some(changes))
    }

    async fn read(db: &mut Connection) -> Result<Self> {
        let (position, timeline) = counter_on_timeline(db, "changes").await?;
        Ok(Self { position, timeline })
    }
}

async fn between(db: &mut Connection, position: i64, latest: i64) -> Result<Changes> {
    if latest == position {
        return Ok(Changes::Keys(Vec::new()));
    }
    let range = changes::table.filter(changes::seq.between(position + 1, latest));
    let keys = db.load(range.select(changes::code_key)).await?;
    let complete = keys.len() as i64 == latest - position;
    Ok(if complete { Changes::Keys(keys) } else { Changes::Unknown })
}

/// Makes this the only transaction that is changing links. Taken first, it rules out deadlocks.
pub(crate) async fn lock(db: &mut Connection) -> Result<()> {
    advance(db, "changes", 0).await.map(drop)
}

/// Tells every node, once this transaction commits, that these links changed. Gives those whose
/// account has a webhook, each with that account, which saves every other account a query.
pub(crate) async fn announce(db: &mut Connection, ids: &[LinkId]) -> Result<Vec<(LinkId, i64)>> {
    let mut watched = Vec::new();
    for chunk in ids.chunks(LIST_LENGTH) {
        let ids: Vec<i64> = chunk.iter().map(|id| id.0).collect();
        let own = webhooks::table.filter(webhooks::account_id.nullable().eq(links::account_id));
        let columns =
            (links::id, links::code_key, links::account_id, exists(own.select(webhooks::id)));
        let changed = links::table.filter(links::id.eq_any(ids)).select(columns);
        let changed: Vec<(i64, String, Option<i64>, bool)> = db.load(changed).await?;
        let mut keys = Vec::with_capacity(changed.len());
        for (id, key, account, has_webhook) in changed {
            keys.push(key);
            watched.extend(account.filter(|_| has_webhook).map(|account| (LinkId(id), account)));
        }
        let latest = advance(db, "changes", keys.len() as i64).await?;
        let rows: Vec<(i64, String)> = (0..).map(|back| latest - back).zip(keys).collect();
        Insert { into: "changes (seq, code_key)", then: "" }
            .run(db, &rows, |(seq, key)| [(*seq).into(), key.as_str().into()])
            .await?;
        db.execute(diesel::delete(changes::table.filter(changes::seq.le(latest - RETAINED))))
            .await?;
    }
    Ok(watched)
}

pub(crate) async fn counter(db: &mut Connection, name: &'static str) -> Result<i64> {
    let value = db.first(counters::table.find(name).select(counters::value)).await?;
    value.ok_or_else(|| missing(name))
}

/// A counter, and the timeline on which it has that value.
pub(crate) async fn counter_on_timeline(
    db: &mut Connection,
    name: &'static str,
) -> Result<(i64, Timeline)> {
    let query = counters::table.find(name).select((counters::value, Timeline::column(db)));
    let row: Option<(i64, String)> = db.first(query).await?;
    let (value, timeline) = row.ok_or_else(|| missing(name))?;
    Ok((value, Timeline::named(&timeline)))
}

/// Adds to a counter, and holds its row until the transaction ends.
pub(crate) async fn advance(db: &mut Connection, name: &'static str, by: i64) -> Result<i64> {
    let update =
        diesel::update(counters::table.find(name)).set(counters::value.eq(counters::value + by));
    db.first(update.returning(counters::value)).await?.ok_or_else(|| missing(name))
}

fn missing(name: &str) -> Error {
    Error::query(format!("the {name} counter is missing"))
}
