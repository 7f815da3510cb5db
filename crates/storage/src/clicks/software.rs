//! The systems, browsers and destinations of the clicks on links that have an owner.

use std::ops::RangeInclusive;

use diesel::sql_types::BigInt;
use shorthop_domain::{Browser, System, UrlDigest};

use super::sums::Facet;
use crate::database::{Connection, Insert, Sql, Value};
use crate::error::Result;

const ADD: Insert<16> = Insert {
    into: "click_software AS s (link_id, day, destination, ios, android, windows, macos, linux, \
        other_system, chrome, safari, firefox, edge, samsung, opera, other_browser)",
    then: "ON CONFLICT (link_id, day, destination) DO UPDATE SET \
        ios = s.ios + excluded.ios, android = s.android + excluded.android, \
        windows = s.windows + excluded.windows, macos = s.macos + excluded.macos, \
        linux = s.linux + excluded.linux, other_system = s.other_system + excluded.other_system, \
        chrome = s.chrome + excluded.chrome, safari = s.safari + excluded.safari, \
        firefox = s.firefox + excluded.firefox, edge = s.edge + excluded.edge, \
        samsung = s.samsung + excluded.samsung, opera = s.opera + excluded.opera, \
        other_browser = s.other_browser + excluded.other_browser",
};

/// In the order of [`System::ALL`] and then of [`Browser::ALL`].
const COLUMNS: [&str; 13] = [
    "ios",
    "android",
    "windows",
    "macos",
    "linux",
    "other_system",
    "chrome",
    "safari",
    "firefox",
    "edge",
    "samsung",
    "opera",
    "other_browser",
];

/// A row's link, day and destination.
pub(crate) type Place = (i64, i64, UrlDigest);

/// The same clicks twice: by system, and by browser.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SoftwareCounts {
    pub(crate) systems: [i64; System::ALL.len()],
    pub(crate) browsers: [i64; Browser::ALL.len()],
}

/// How diesel reads [`SoftwareCounts`].
pub(crate) type Columns<T> = ((T, T, T, T, T, T), (T, T, T, T, T, T, T));

impl SoftwareCounts {
    pub(super) fn clicks(&self) -> i64 {
        self.systems.iter().sum()
    }

    /// Each count that is not zero, with its facet and its key.
    pub(super) fn named(self) -> impl Iterator<Item = (Facet, &'static str, i64)> {
        let systems = System::ALL.map(|it| (Facet::System, it.as_str(), self.systems[it as usize]));
        let browsers =
            Browser::ALL.map(|it| (Facet::Browser, it.as_str(), self.browsers[it as usize]));
        systems.into_iter().chain(browsers).filter(|(.., clicks)| *clicks != 0)
    }
}

impl From<Columns<i64>> for SoftwareCounts {
    fn from((systems, browsers): Columns<i64>) -> Self {
        Self { systems: systems.into(), browsers: browsers.into() }
    }
}

/// Adds to rows, none of which may be there twice.
pub(crate) async fn add(db: &mut Connection, rows: &[(Place, SoftwareCounts)]) -> Result<()> {
    let added = ADD.run(db, rows, |&((link, day, destination), counts)| {
        let place = [link, day, destination.0.into()];
        let mut values = place.into_iter().chain(counts.systems).chain(counts.browsers);
        std::array::from_fn(|_| Value::Integer(values.next()))
    });
    added.await.map(drop)
}

/// The sums over `links` and `days`, for each value of the column `by`.
pub(super) async fn sums(
    db: &mut Connection,
    links: &[i64],
    days: &RangeInclusive<i64>,
    by: &'static str,
) -> Result<Vec<(i64, SoftwareCounts)>> {
    let mut sql = Sql::default();
    sql.push("SELECT ").push(by);
    for column in COLUMNS {
        sql.push(", CAST(sum(").push(column).push(") AS BIGINT)");
    }
    sql.push(" FROM click_software WHERE link_id IN ").integers(links);
    sql.push(" AND day ").between(days).push(" GROUP BY 1");
    let rows: Vec<(i64, Columns<i64>)> = db.load(sql.giving::<(BigInt, Columns<BigInt>)>()).await?;
    Ok(rows.into_iter().map(|(key, counts)| (key, counts.into())).collect())
}
