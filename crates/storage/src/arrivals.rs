//! New links on their way to being counted. A commit only appends one record; one node reads them all.

use std::collections::BTreeMap;

use diesel::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shorthop_domain::{Arrival, LastHour, WaveRule};

use crate::activity::HOUR_MS;
use crate::changes::counter;
use crate::database::{Connection, Insert, Value};
use crate::error::{Error, Result};
use crate::schema::{arrivals, recent_arrivals as recent, waves};
use crate::{LinkId, Store, Turn, WaveRecord, chains};

const LINKS_PER_RECORD: usize = 256;
const RECORDS_PER_STEP: i64 = 128;

const ADD_DOMAIN_HOURS: Insert<3> = Insert {
    into: "domain_hours (hour, domain, links)",
    then: "ON CONFLICT (hour, domain) DO UPDATE SET links = domain_hours.links + excluded.links",
};

const ADD_HOURS: Insert<3> = Insert {
    into: "link_hours (hour, keyless, keyed)",
    then: "ON CONFLICT (hour) DO UPDATE SET \
        keyless = link_hours.keyless + excluded.keyless, keyed = link_hours.keyed + excluded.keyed",
};

/// The new links of a store.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Arrivals<'a>(&'a Store);

/// A record is a postcard list of these.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Entry {
    Keyless(Arrival),
    Keyed { at_ms: i64 },
}

/// Some links that have not been counted, and what is to come of them.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Tally {
    records: Vec<i64>,
    /// How many there are without a key and with one, by hour.
    hours: BTreeMap<i64, [i64; 2]>,
    pub keyless: Vec<Arrival>,
    /// Links to add to each domain's count for the present hour.
    pub domains: Vec<(String, u64)>,
    pub new_waves: Vec<WaveRecord>,
    /// The domain of each wave that has grown, by how many links, and the latest of them.
    pub grown_waves: Vec<(String, u64, Arrival)>,
    pub chain_checks: Vec<(LinkId, Turn)>,
}

impl<'a> Arrivals<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// What makes senders the same on every node, and unlike those of any other database.
    pub async fn salt(self) -> Result<i64> {
        self.0.database.read(|db| Box::pin(counter(db, "sender_salt"))).await
    }

    /// The oldest that have not been counted. `None` if there are none.
    pub async fn oldest(self) -> Result<Option<Tally>> {
        let query = arrivals::table.order(arrivals::id).limit(RECORDS_PER_STEP);
        let rows: Vec<(i64, Vec<u8>)> = self.0.database.read(move |db| db.load(query)).await?;
        let mut tally = Tally::default();
        for (id, record) in rows {
            tally.records.push(id);
            for entry in decode(&record) {
                let (at_ms, column) = match entry {
                    Entry::Keyless(arrival) => {
                        tally.keyless.push(arrival);
                        (arrival.at_ms, 0)
                    }
                    Entry::Keyed { at_ms } => (at_ms, 1),
                };
                tally.hours.entry(at_ms.div_euclid(HOUR_MS)).or_default()[column] += 1;
            }
        }
        Ok((!tally.records.is_empty()).then_some(tally))
    }

    /// Stores all that came of some links, at once. It fails if another node has counted any of them.
    pub async fn count(self, tally: Tally) -> Result<()> {
        let now = self.0.now().as_millisecond();
        self.0.database.write(move |db| Box::pin(tally.store(db, now))).await
    }

    /// The keyless links that have been counted in the last hour.
    pub async fn last_hour(self) -> Result<LastHour> {
        let (mut hour, mut after) = (LastHour::default(), 0);
        hour.move_to(self.0.now());
        loop {
            let later = recent::table.filter(recent::id.gt(after)).order(recent::id).limit(32);
            let query = later.select((recent::id, recent::links));
            let rows: Vec<(i64, Vec<u8>)> = self.0.database.read(move |db| db.load(query)).await?;
            let Some((last, _)) = rows.last() else { return Ok(hour) };
            after = *last;
            for arrival in rows.iter().flat_map(|(_, record)| decode(record)) {
                hour.add(arrival);
            }
        }
    }

    /// Deletes those that were counted over an hour ago, or as far ahead by a wrong clock.
    pub async fn forget_old(self) -> Result<()> {
        let (now, span) = (self.0.now().as_millisecond(), WaveRule::WINDOW.as_millis() as i64);
        let old = recent::table.filter(recent::created_at.not_between(now - span, now + span));
        let any = old.select(recent::id).limit(1);
        if self.0.database.read(move |db| db.first::<_, i64>(any)).await?.is_some() {
            self.0.database.write(move |db| db.execute(diesel::delete(old))).await?;
        }
        Ok(())
    }
}

impl Tally {
    /// How many links it has, with a key or without.
    pub fn links(&self) -> u64 {
        self.hours.values().flatten().sum::<i64>() as u64
    }

    /// Whether more may be waiting.
    pub fn is_full(&self) -> bool {
        self.records.len() as i64 == RECORDS_PER_STEP
    }

    async fn store(mut self, db: &mut Connection, now: i64) -> Result<()> {
        let counted = arrivals::table.filter(arrivals::id.eq_any(self.records.clone()));
        if db.execute(diesel::delete(counted)).await? != self.records.len() {
            return Err(Error::query("another node has counted these links meanwhile"));
        }
        self.keyless.retain(|arrival| arrival.may_be_wave);
        if !self.keyless.is_empty() {
            let row = (recent::created_at.eq(now), recent::links.eq(encode(&self.keyless)));
            db.execute(diesel::insert_into(recent::table).values(row)).await?;
        }
        // The present hour always has a row, by which its domains are found.
        let hour = now.div_euclid(HOUR_MS);
        self.hours.entry(hour).or_default();
        let hours = Vec::from_iter(self.hours.iter().map(|(hour, it)| [*hour, it[0], it[1]]));
        ADD_HOURS.run(db, &hours, |row| row.map(Value::from)).await?;
        let added = ADD_DOMAIN_HOURS.run(db, &self.domains, |(domain, links)| {
            [hour.into(), domain.as_str().into(), (*links as i64).into()]
        });
        added.await?;

        for wave in &self.new_waves {
            crate::waves::add(db, wave, false).await?;
        }
        for (domain, links, latest) in self.grown_waves {
            let grown =
                (waves::links.eq(waves::links + links as i64), waves::last_at.eq(latest.at_ms));
            db.execute(diesel::update(waves::table.find(domain)).set(grown)).await?;
        }
        chains::queue(db, &self.chain_checks).await
    }
}

/// Notes new links in the transaction that makes them.
pub(crate) async fn record(db: &mut Connection, entries: &[Entry]) -> Result<()> {
    let records = Vec::from_iter(entries.chunks(LINKS_PER_RECORD).map(encode));
    let insert = Insert { into: "arrivals (links)", then: "" };
    insert.run(db, &records, |record| [Value::Bytes(Some(record))]).await.map(drop)
}

fn encode<T: Serialize>(list: &[T]) -> Vec<u8> {
    postcard::to_stdvec(list).expect("a list of numbers always encodes")
}

/// A damaged record is empty. Keeping it would stop all counting.
fn decode<T: DeserializeOwned>(record: &[u8]) -> Vec<T> {
    let list = postcard::from_bytes(record);
    list.inspect_err(|error| tracing::error!(%error, "a record of new links is damaged"))
        .unwrap_or_default()
}
