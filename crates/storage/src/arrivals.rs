//! New links on their way to being counted. A create only appends a row; one node counts them all.

use std::collections::{BTreeMap, HashMap};

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Burst, Sender};

use crate::activity::{HOUR_MS, MINUTE_MS};
use crate::changes::counter;
use crate::database::{Connection, Insert, LIST_LENGTH, Value, one_of};
use crate::error::{Error, Result};
use crate::hosts::host_in;
use crate::schema::{arrivals, links, time, waves};
use crate::{LinkId, Store, chains};

const ADD_BURSTS: Insert<6> = Insert {
    into: "bursts (domain, minute, sender, links, first_at, last_at)",
    then: "ON CONFLICT (domain, minute, sender) DO UPDATE SET \
        links = bursts.links + excluded.links, \
        first_at = CASE WHEN excluded.first_at < bursts.first_at \
            THEN excluded.first_at ELSE bursts.first_at END, \
        last_at = CASE WHEN excluded.last_at > bursts.last_at \
            THEN excluded.last_at ELSE bursts.last_at END",
};

const ADD_DOMAIN_HOURS: Insert<3> = Insert {
    into: "domain_hours (hour, domain, links)",
    then: "ON CONFLICT (hour, domain) DO UPDATE SET links = domain_hours.links + excluded.links",
};

const ADD_HOURS: Insert<3> = Insert {
    into: "link_hours (hour, keyless, keyed)",
    then: "ON CONFLICT (hour) DO UPDATE SET \
        keyless = link_hours.keyless + excluded.keyless, keyed = link_hours.keyed + excluded.keyed",
};

/// The links of a store that have not been counted.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Arrivals<'a>(&'a Store);

/// A new link.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Arrival {
    pub link: LinkId,
    /// `None` if it was made with a key.
    pub sender: Option<Sender>,
    pub host: String,
    pub at: Timestamp,
}

/// Some arrivals, summed up.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Tally {
    links: Vec<i64>,
    /// Those without a key and those with one.
    hours: BTreeMap<i64, [i64; 2]>,
    /// By domain, minute and sender.
    bursts: BTreeMap<(String, i64, Sender), Burst>,
    chain_checks: Vec<(LinkId, Timestamp)>,
}

impl<'a> Arrivals<'a> {
    /// The most that [`Self::oldest`] gives.
    pub const STEP: usize = LIST_LENGTH;

    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// What makes senders the same on every node, and unlike those of any other database.
    pub async fn salt(self) -> Result<i64> {
        self.0.database.read(|db| Box::pin(counter(db, "sender_salt"))).await
    }

    pub async fn oldest(self) -> Result<Vec<Arrival>> {
        self.0.database.read(|db| Box::pin(oldest(db))).await
    }

    /// Replaces arrivals by their counts. It fails if any of them has gone meanwhile.
    pub async fn count(self, tally: Tally) -> Result<()> {
        self.0.database.write(move |db| Box::pin(tally.store(db))).await
    }
}

impl Tally {
    /// Counts an arrival, and for `domain` too if it was made without a key.
    pub fn add(&mut self, arrival: &Arrival, domain: Option<&str>) {
        let Arrival { link, sender, at, .. } = *arrival;
        self.links.push(link.0);
        let hour = self.hours.entry(at.as_millisecond().div_euclid(HOUR_MS)).or_default();
        hour[usize::from(sender.is_none())] += 1;
        if let Some((domain, sender)) = domain.zip(sender) {
            let key = (domain.to_owned(), at.as_millisecond().div_euclid(MINUTE_MS), sender);
            let none = Burst { sender, links: 0, first: at, last: at };
            let burst = self.bursts.entry(key).or_insert(none);
            burst.links += 1;
            (burst.first, burst.last) = (burst.first.min(at), burst.last.max(at));
        }
    }

    /// Has a link's redirects followed, no sooner than `due`.
    pub fn follow(&mut self, link: LinkId, due: Timestamp) {
        self.chain_checks.push((link, due));
    }

    /// The domains that got keyless links, each once.
    pub fn domains(&self) -> Vec<String> {
        let mut domains = Vec::from_iter(self.bursts.keys().map(|(domain, ..)| domain.clone()));
        domains.dedup();
        domains
    }

    async fn store(self, db: &mut Connection) -> Result<()> {
        let counted = arrivals::table.filter(arrivals::link_id.eq_any(self.links.clone()));
        if db.execute(diesel::delete(counted)).await? != self.links.len() {
            return Err(Error::query("new links were erased or counted elsewhere meanwhile"));
        }
        let hours = Vec::from_iter(self.hours.iter().map(|(hour, it)| [*hour, it[0], it[1]]));
        ADD_HOURS.run(db, &hours, |row| row.map(Value::from)).await?;

        let bursts = Vec::from_iter(&self.bursts);
        let added = ADD_BURSTS.run(db, &bursts, |((domain, minute, sender), it)| {
            let [minute, sender, links] =
                [*minute, sender.0.into(), it.links as i64].map(Value::from);
            [domain.as_str().into(), minute, sender, links, it.first.into(), it.last.into()]
        });
        added.await?;

        let mut by_hour = BTreeMap::<(i64, &str), i64>::new();
        for ((domain, minute, _), burst) in &self.bursts {
            *by_hour.entry((minute.div_euclid(60), domain)).or_default() += burst.links as i64;
        }
        let by_hour = Vec::from_iter(by_hour);
        let added = ADD_DOMAIN_HOURS.run(db, &by_hour, |&((hour, domain), links)| {
            [hour.into(), domain.into(), links.into()]
        });
        added.await?;
        self.add_to_waves(db).await?;
        chains::queue(db, &self.chain_checks).await
    }

    async fn add_to_waves(&self, db: &mut Connection) -> Result<()> {
        let known = waves::table.filter(one_of(waves::domain, &self.domains()));
        let known: Vec<(String, i64)> =
            db.load(known.select((waves::domain, waves::last_at))).await?;
        for (domain, last_at) in known {
            let start = (domain.clone(), i64::MIN, Sender(0));
            let own = self.bursts.range(start..).take_while(|(key, _)| key.0 == domain);
            let (links, last_at) = own.fold((0, last_at), |(links, last), (_, burst)| {
                (links + burst.links as i64, last.max(burst.last.as_millisecond()))
            });
            let grown = (waves::links.eq(waves::links + links), waves::last_at.eq(last_at));
            db.execute(diesel::update(waves::table.find(domain)).set(grown)).await?;
        }
        Ok(())
    }
}

/// Notes new links, each with its sender, in the transaction that makes them.
pub(crate) async fn record(db: &mut Connection, links: &[(LinkId, Option<Sender>)]) -> Result<()> {
    let insert = Insert { into: "arrivals (link_id, sender)", then: "" };
    let inserted = insert.run(db, links, |(link, sender)| {
        [link.0.into(), Value::Integer(sender.map(|sender| sender.0.into()))]
    });
    inserted.await.map(drop)
}

async fn oldest(db: &mut Connection) -> Result<Vec<Arrival>> {
    let query = arrivals::table.order(arrivals::link_id).limit(Arrivals::STEP as i64);
    let senders: HashMap<i64, Option<i64>> = db.load(query).await?.into_iter().collect();
    if senders.is_empty() {
        return Ok(Vec::new());
    }
    // For a join, PostgreSQL may walk the links from their start.
    let query = links::table.filter(links::id.eq_any(Vec::from_iter(senders.keys().copied())));
    let query = query.order(links::id).select((links::id, links::host_key, links::created_at));
    let rows: Vec<(i64, String, i64)> = db.load(query).await?;
    let arrivals = rows.into_iter().map(|(id, key, at)| Arrival {
        link: LinkId(id),
        sender: senders[&id].map(|group| Sender(group as u16)),
        host: host_in(&key),
        at: time(at),
    });
    Ok(arrivals.collect())
}
