//! The waves that have been found, and what was decided about each.

use diesel::dsl::count_star;
use diesel::prelude::*;
use jiff::{SignedDuration, Timestamp};
use shorthop_domain::WaveState;

use crate::Store;
use crate::database::{Connection, one_of};
use crate::error::Result;
use crate::schema::{count, named, time, waves};

/// For a wave that is not held.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The waves of a store.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Waves<'a>(&'a Store);

/// The keyless links to one domain from some time on.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct WaveRecord {
    pub domain: String,
    pub state: WaveState,
    pub links: u64,
    pub began_at: Timestamp,
    /// When its latest link was made.
    pub last_at: Timestamp,
    /// When it was found, held or released.
    pub changed_at: Timestamp,
}

#[derive(Queryable)]
pub(crate) struct WaveRow {
    domain: String,
    state: String,
    links: i64,
    began_at: i64,
    last_at: i64,
    changed_at: i64,
    _told: i64,
}

impl<'a> Waves<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// Up to `limit` in this state, latest first.
    pub async fn list(self, state: WaveState, limit: u32) -> Result<Vec<WaveRecord>> {
        self.0.database.read(move |db| Box::pin(list(db, state, limit.into()))).await
    }

    /// Those on any of these domains.
    pub async fn on(self, domains: &[String]) -> Result<Vec<WaveRecord>> {
        let query = waves::table.filter(one_of(waves::domain, domains));
        records(self.0.database.read(move |db| db.load(query)).await?)
    }

    /// How many are in this state.
    pub async fn count(self, state: WaveState) -> Result<u64> {
        let query = waves::table.filter(waves::state.eq(state.as_str()));
        let found = self.0.database.read(move |db| db.first(query.select(count_star()))).await?;
        Ok(found.map_or(0, count))
    }

    /// Forgets those that are not held, and in which nothing has happened for 30 days.
    pub async fn forget_old(self) -> Result<()> {
        let before = self.0.now().as_millisecond() - KEPT_FOR.as_millis() as i64;
        let is_old = waves::last_at.lt(before).and(waves::changed_at.lt(before));
        let old = waves::table.filter(is_old.and(waves::state.ne(WaveState::Held.as_str())));
        let any = old.select(waves::domain).limit(1);
        if self.0.database.read(move |db| db.first::<_, String>(any)).await?.is_some() {
            self.0.database.write(move |db| db.execute(diesel::delete(old))).await?;
        }
        Ok(())
    }
}

pub(crate) async fn list(
    db: &mut Connection,
    state: WaveState,
    limit: i64,
) -> Result<Vec<WaveRecord>> {
    let query = waves::table.filter(waves::state.eq(state.as_str()));
    records(db.load(query.order((waves::began_at.desc(), waves::domain)).limit(limit)).await?)
}

/// Adds a wave, in place of any earlier one on its domain that is not held.
pub(crate) async fn add(db: &mut Connection, wave: &WaveRecord, is_told: bool) -> Result<()> {
    let columns = (
        waves::state.eq(wave.state.as_str()),
        waves::links.eq(wave.links as i64),
        waves::began_at.eq(wave.began_at.as_millisecond()),
        waves::last_at.eq(wave.last_at.as_millisecond()),
        waves::changed_at.eq(wave.changed_at.as_millisecond()),
        waves::told.eq(i64::from(is_told)),
    );
    let upsert = diesel::insert_into(waves::table)
        .values((waves::domain.eq(wave.domain.clone()), columns))
        .on_conflict(waves::domain)
        .do_update()
        .set(columns);
    let add = diesel::query_dsl::methods::FilterDsl::filter(
        upsert,
        waves::state.ne(WaveState::Held.as_str()),
    );
    db.execute(add).await.map(drop)
}

pub(crate) fn records(rows: Vec<WaveRow>) -> Result<Vec<WaveRecord>> {
    let record = |row: WaveRow| {
        Ok(WaveRecord {
            state: named(&row.state)?,
            domain: row.domain,
            links: count(row.links),
            began_at: time(row.began_at),
            last_at: time(row.last_at),
            changed_at: time(row.changed_at),
        })
    };
    rows.into_iter().map(record).collect()
}
