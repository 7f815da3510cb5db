//! Summing the stored detail of some links.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use diesel::sql_types::{BigInt, Text};

use crate::database::{Connection, Sql};
use crate::error::Result;

/// One way to break clicks down. Only `Agent` has bots' visits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Facet {
    Agent,
    Referrer,
    Country,
    System,
    Browser,
}

/// Clicks by each key of each facet.
#[derive(Debug, Default)]
pub(super) struct FacetSums([HashMap<String, i64>; Facet::ALL.len()]);

/// A day, a key and its clicks.
pub(super) type Sum = (i64, String, i64);
pub(super) type SumRow = (BigInt, Text, BigInt);

/// Selected in place of the day, for a sum over all days.
pub(super) const ANY_DAY: &str = "CAST(0 AS BIGINT)";

impl Facet {
    pub(super) const ALL: [Self; 5] =
        [Self::Agent, Self::Referrer, Self::Country, Self::System, Self::Browser];
    pub(super) const OF_DETAIL: [Self; 3] = [Self::Agent, Self::Referrer, Self::Country];

    /// Its name in the rollup, which is also its column in the detail.
    pub(super) fn name(self) -> &'static str {
        ["agent", "referrer", "country", "system", "browser"][self as usize]
    }
}

impl FacetSums {
    pub(super) fn add(&mut self, facet: Facet, key: &str, clicks: i64) {
        let sums = &mut self.0[facet as usize];
        match sums.get_mut(key) {
            Some(sum) => *sum = sum.saturating_add(clicks),
            None => drop(sums.insert(key.to_owned(), clicks)),
        }
    }

    /// The keys of `facet` whose sum is not zero, in no order.
    pub(super) fn of(&self, facet: Facet) -> impl Iterator<Item = (&str, i64)> {
        let sums = self.0[facet as usize].iter().map(|(key, clicks)| (key.as_str(), *clicks));
        sums.filter(|(_, clicks)| *clicks != 0)
    }
}

/// The sums for one of [`Facet::OF_DETAIL`]. `day` is that column, or [`ANY_DAY`].
pub(super) async fn by_key(
    db: &mut Connection,
    links: &[i64],
    days: &RangeInclusive<i64>,
    facet: Facet,
    day: &'static str,
) -> Result<Vec<Sum>> {
    db.load(select([day, facet.name()], links, days, facet == Facet::Agent).giving::<SumRow>())
        .await
}

/// A day, a link and people's clicks on it. `day` is that column, or [`ANY_DAY`].
pub(super) async fn by_link(
    db: &mut Connection,
    links: &[i64],
    days: &RangeInclusive<i64>,
    day: &'static str,
) -> Result<Vec<(i64, i64, i64)>> {
    db.load(select([day, "link_id"], links, days, false).giving::<(BigInt, BigInt, BigInt)>()).await
}

fn select(
    [day, key]: [&'static str; 2],
    links: &[i64],
    days: &RangeInclusive<i64>,
    with_bots: bool,
) -> Sql {
    let mut sql = Sql::default();
    // PostgreSQL's sum of BIGINTs is a NUMERIC.
    sql.push("SELECT ").push(day).push(", ").push(key).push(", CAST(sum(clicks) AS BIGINT)");
    sql.push(" FROM click_details WHERE link_id IN ").integers(links);
    sql.push(" AND day ").between(days).push(if with_bots { "" } else { " AND agent <> 'bot'" });
    sql.push(if day == ANY_DAY { " GROUP BY 2" } else { " GROUP BY 2, 1" });
    sql
}
