//! How many links were made lately, and to which domains.

use std::collections::HashMap;

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use jiff::Timestamp;
use shorthop_domain::WaveRule;

use crate::Store;
use crate::database::{LIST_LENGTH, Sql};
use crate::error::Result;
use crate::hosts::{host_in, key_range};
use crate::schema::{count, domain_hours, link_hours, links, time};

pub(crate) const MINUTE_MS: i64 = 60_000;
pub(crate) const HOUR_MS: i64 = 60 * MINUTE_MS;

/// The counts that [`Arrivals`](crate::Arrivals) become.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Activity<'a>(&'a Store);

/// The links made in one hour.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct HourRecord {
    pub start: Timestamp,
    pub keyless: u64,
    pub keyed: u64,
}

impl<'a> Activity<'a> {
    /// How many hours are kept, the present one included.
    const HOURS: i64 = 24;

    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// The host of each of these links' destinations.
    pub async fn hosts(self, ids: &[i64]) -> Result<HashMap<i64, String>> {
        let mut hosts = HashMap::with_capacity(ids.len());
        for chunk in ids.chunks(LIST_LENGTH) {
            let query = links::table
                .filter(links::id.eq_any(chunk.to_vec()))
                .select((links::id, links::host_key));
            let rows: Vec<(i64, String)> = self.0.database.read(move |db| db.load(query)).await?;
            hosts.extend(rows.into_iter().map(|(id, key)| (id, host_in(&key))));
        }
        Ok(hosts)
    }

    /// How many established links lead to `domain` or under it, counted no further than `most`.
    pub async fn established(self, domain: &str, most: u64) -> Result<u64> {
        let before = self.now_ms() - WaveRule::ESTABLISHED_AFTER.as_millis() as i64;
        let ((first, end), mut query) = (key_range(domain), Sql::default());
        query.push("SELECT count(*) FROM (SELECT 1 FROM links WHERE host_key >= ").text(first);
        query.push(" AND host_key < ").text(end).push(" AND created_at < ").integer(before);
        query.push(" ORDER BY host_key LIMIT ").integer(most as i64).push(") AS established");
        let found = self.0.database.read(move |db| db.first(query.giving::<BigInt>())).await?;
        Ok(found.map_or(0, count))
    }

    /// Each of the last 24 hours, oldest first.
    pub async fn hours(self) -> Result<Vec<HourRecord>> {
        let (first, last) = self.hours_kept();
        let query = link_hours::table.filter(link_hours::hour.between(first, last));
        let rows: Vec<(i64, i64, i64)> = self.0.database.read(move |db| db.load(query)).await?;
        let hours = (first..=last).map(|hour| {
            let (_, keyless, keyed) = rows.iter().find(|it| it.0 == hour).unwrap_or(&(0, 0, 0));
            HourRecord {
                start: time(hour * HOUR_MS),
                keyless: count(*keyless),
                keyed: count(*keyed),
            }
        });
        Ok(hours.collect())
    }

    /// The `limit` domains with the most keyless links in those hours, each with that number.
    pub async fn busiest(self, limit: u32) -> Result<Vec<(String, u64)>> {
        let ((first, last), sum) =
            (self.hours_kept(), || sql::<BigInt>("CAST(sum(links) AS BIGINT)"));
        let query = domain_hours::table
            .filter(domain_hours::hour.between(first, last))
            .group_by(domain_hours::domain)
            .select((domain_hours::domain, sum()))
            .order((sum().desc(), domain_hours::domain))
            .limit(limit.into());
        let rows: Vec<(String, i64)> = self.0.database.read(move |db| db.load(query)).await?;
        Ok(rows.into_iter().map(|(domain, sum)| (domain, count(sum))).collect())
    }

    /// Deletes the counts that are too old, or that a wrong clock put as far ahead.
    pub async fn forget_old(self) -> Result<()> {
        let (first, last) = self.hours_kept();
        let old = link_hours::table.filter(link_hours::hour.not_between(first, last + Self::HOURS));
        let old: Vec<i64> =
            self.0.database.read(move |db| db.load(old.select(link_hours::hour))).await?;
        for hour in old {
            let domains = diesel::delete(domain_hours::table.filter(domain_hours::hour.eq(hour)));
            self.0.database.write(move |db| db.execute(domains)).await?;
            self.0
                .database
                .write(move |db| db.execute(diesel::delete(link_hours::table.find(hour))))
                .await?;
        }
        Ok(())
    }

    fn now_ms(self) -> i64 {
        self.0.now().as_millisecond()
    }

    fn hours_kept(self) -> (i64, i64) {
        let hour = self.now_ms().div_euclid(HOUR_MS);
        (hour + 1 - Self::HOURS, hour)
    }
}
