//! The status monitor's history: how many minutes of each day were up.

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::Day;

use crate::Store;
use crate::database::Insert;
use crate::error::Result;
use crate::schema::{count, counters, time, uptime};

const DAYS_KEPT: i64 = 90;

/// What the monitors of all nodes have recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UptimeHistory {
    /// The first check ever.
    pub since: Option<Timestamp>,
    /// The minutes that were up, for each day that had any, oldest first.
    pub up_minutes: Vec<(Day, u64)>,
    /// The latest minute that was up, counted from 1970.
    pub last_up_minute: Option<i64>,
}

impl Store {
    /// Records a check. A minute is up if any node's check in it was, and counts once.
    pub async fn record_check(&self, at: Timestamp, up: bool) -> Result<()> {
        let (day, minute) = (Day::of(at).0, at.as_second().div_euclid(60));
        self.database
            .write(move |db| {
                Box::pin(async move {
                    let since = (counters::name.eq(SINCE), counters::value.eq(at.as_millisecond()));
                    let first = diesel::insert_into(counters::table).values(since);
                    db.execute(first.on_conflict_do_nothing()).await?;
                    if up {
                        COUNT_MINUTE
                            .run(db, &[[day, 1, minute]], |row| row.map(Into::into))
                            .await?;
                    }
                    let old = uptime::table.filter(uptime::day.le(day - DAYS_KEPT));
                    db.execute(diesel::delete(old)).await.map(drop)
                })
            })
            .await
    }

    /// The last 90 days.
    pub async fn uptime(&self) -> Result<UptimeHistory> {
        self.database
            .read(|db| {
                Box::pin(async move {
                    let since =
                        db.first(counters::table.find(SINCE).select(counters::value)).await?;
                    let days: Vec<(i64, i64, i64)> =
                        db.load(uptime::table.order(uptime::day)).await?;
                    Ok(UptimeHistory {
                        since: since.map(time),
                        last_up_minute: days.last().map(|(.., minute)| *minute),
                        up_minutes: days
                            .into_iter()
                            .map(|(day, up, _)| (Day(day), count(up)))
                            .collect(),
                    })
                })
            })
            .await
    }
}

pub(crate) const SINCE: &str = "monitoring_since";

const COUNT_MINUTE: Insert<3> = Insert {
    into: "uptime (day, up_minutes, last_minute)",
    then: "ON CONFLICT (day) DO UPDATE \
        SET up_minutes = uptime.up_minutes + 1, last_minute = excluded.last_minute \
        WHERE uptime.last_minute < excluded.last_minute",
};
