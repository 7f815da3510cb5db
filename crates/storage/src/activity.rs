//! How many links were made lately, and to which domains.

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use jiff::Timestamp;
use shorthop_domain::{Burst, Sender, WaveRule};

use crate::Store;
use crate::database::{Sql, one_of};
use crate::error::Result;
use crate::hosts::key_range;
use crate::schema::{bursts, count, domain_hours, link_hours, time};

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

    /// Those of `domains` whose links within the rule's window reach its numbers, each with how many.
    pub async fn reaching(self, domains: &[String], rule: WaveRule) -> Result<Vec<(String, u64)>> {
        let sums =
            (sql::<BigInt>("CAST(sum(links) AS BIGINT)"), sql::<BigInt>("count(DISTINCT sender)"));
        let query = bursts::table
            .filter(one_of(bursts::domain, domains).and(bursts::last_at.gt(self.window_start())))
            .group_by(bursts::domain)
            .select((bursts::domain, sums));
        let rows: Vec<(String, (i64, i64))> =
            self.0.database.read(move |db| db.load(query)).await?;
        let reached = rows.into_iter().filter(|(_, (links, senders))| {
            rule.is_reached_by(count(*links), count(*senders) as usize)
        });
        Ok(reached.map(|(domain, (links, _))| (domain, count(links))).collect())
    }

    /// A domain's keyless links within the window.
    pub async fn bursts(self, domain: &str) -> Result<Vec<Burst>> {
        let query = bursts::table
            .filter(bursts::domain.eq(domain.to_owned()))
            .filter(bursts::last_at.gt(self.window_start()))
            .select((bursts::sender, bursts::links, bursts::first_at, bursts::last_at));
        let rows: Vec<(i64, i64, i64, i64)> =
            self.0.database.read(move |db| db.load(query)).await?;
        let bursts = rows.into_iter().map(|(sender, links, first, last)| Burst {
            sender: Sender(sender as u16),
            links: count(links),
            first: time(first),
            last: time(last),
        });
        Ok(bursts.collect())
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
        let ((first, last), links) =
            (self.hours_kept(), || sql::<BigInt>("CAST(sum(links) AS BIGINT)"));
        let query = domain_hours::table
            .filter(domain_hours::hour.between(first, last))
            .group_by(domain_hours::domain)
            .select((domain_hours::domain, links()))
            .order((links().desc(), domain_hours::domain))
            .limit(limit.into());
        let rows: Vec<(String, i64)> = self.0.database.read(move |db| db.load(query)).await?;
        Ok(rows.into_iter().map(|(domain, links)| (domain, count(links))).collect())
    }

    /// Deletes the counts that are too old, or that a wrong clock put as far ahead.
    pub async fn forget_old(self) -> Result<()> {
        let (window, minute) = (WaveRule::WINDOW.as_mins(), self.now_ms().div_euclid(MINUTE_MS));
        let (first, last) = self.hours_kept();
        let tables = [
            ("bursts", "minute", minute - window, minute + window),
            ("domain_hours", "hour", first, last + Self::HOURS),
            ("link_hours", "hour", first, last + Self::HOURS),
        ];
        for (table, column, first, last) in tables {
            for (beyond, bound) in [(" < ", first), (" > ", last)] {
                // One minute or hour at a time, so that no write is long.
                loop {
                    let mut query = Sql::default();
                    query.push("SELECT ").push(column).push(" FROM ").push(table).push(" WHERE ");
                    query.push(column).push(beyond).integer(bound).push(" ORDER BY 1 LIMIT 1");
                    let found = self.0.database.read(move |db| db.first(query.giving::<BigInt>()));
                    let Some(value) = found.await? else { break };
                    let mut delete = Sql::default();
                    delete.push("DELETE FROM ").push(table).push(" WHERE ").push(column);
                    delete.push(" = ").integer(value);
                    self.0.database.write(move |db| db.execute(delete)).await?;
                }
            }
        }
        Ok(())
    }

    fn now_ms(self) -> i64 {
        self.0.now().as_millisecond()
    }

    fn window_start(self) -> i64 {
        self.now_ms() - WaveRule::WINDOW.as_millis() as i64
    }

    fn hours_kept(self) -> (i64, i64) {
        let hour = self.now_ms().div_euclid(HOUR_MS);
        (hour + 1 - Self::HOURS, hour)
    }
}
