//! The status monitor's history: how many minutes of each day were up.

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::Day;

use crate::Store;
use crate::database::{Connection, Insert};
use crate::error::Result;
use crate::schema::{count, counters, time, uptime};

const DAYS_SHOWN: i64 = 90;

/// Days are deleted by their number, never by the clock. The spare ones are for a wrong clock's.
const DAYS_KEPT: usize = 120;

/// A minute that is further ahead than this was recorded by a wrong clock.
const SKEW_MINUTES: i64 = 10;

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
        let (day, minute, latest) =
            (Day::of(at).0, minute_of(at), latest_minute(self.now().max(at)));
        let write = self.database.write(move |db| {
            Box::pin(async move {
                let since = (counters::name.eq(SINCE), counters::value.eq(at.as_millisecond()));
                let first = diesel::insert_into(counters::table).values(since);
                db.execute(first.on_conflict_do_nothing()).await?;
                if up {
                    // Or no minute would count until the time had caught up.
                    let ahead = uptime::table.find(day).filter(uptime::last_minute.gt(latest));
                    db.execute(diesel::update(ahead).set(uptime::last_minute.eq(minute - 1)))
                        .await?;
                    COUNT_MINUTE.run(db, &[[day, 1, minute]], |row| row.map(Into::into)).await?;
                }
                let days: Vec<Row> = db.load(uptime::table.order(uptime::day.desc())).await?;
                correct_start(db, &days, at, latest).await?;
                if let Some(&(last_to_go, ..)) = days.get(DAYS_KEPT) {
                    db.execute(diesel::delete(uptime::table.filter(uptime::day.le(last_to_go))))
                        .await?;
                }
                Ok(())
            })
        });
        write.await
    }

    /// The last 90 days.
    pub async fn uptime(&self) -> Result<UptimeHistory> {
        let (today, latest) = (Day::of(self.now()).0, latest_minute(self.now()));
        let shown = uptime::day.between(today + 1 - DAYS_SHOWN, today + 1);
        let read = self.database.read(move |db| {
            Box::pin(async move {
                let since = db.first(counters::table.find(SINCE).select(counters::value)).await?;
                let days: Vec<Row> =
                    db.load(uptime::table.filter(shown).order(uptime::day)).await?;
                Ok(UptimeHistory {
                    since: since.map(time),
                    last_up_minute: days.iter().map(|(.., last)| *last).rfind(|it| *it <= latest),
                    up_minutes: days
                        .into_iter()
                        .map(|(day, up, _)| (Day(day), count(up)))
                        .collect(),
                })
            })
        });
        read.await
    }
}

/// A day, its minutes that were up, and the last of them.
type Row = (i64, i64, i64);

/// When the first check lies in the future, either its clock or this one is wrong. The one under
/// which more minutes were recorded is believed.
async fn correct_start(
    db: &mut Connection,
    days: &[Row],
    at: Timestamp,
    latest: i64,
) -> Result<()> {
    let votes: i64 = days.iter().map(|&(_, up, last)| if last <= latest { up } else { -up }).sum();
    if votes >= 0 {
        let future = counters::table.find(SINCE).filter(counters::value.gt(latest * 60_000));
        db.execute(diesel::update(future).set(counters::value.eq(at.as_millisecond()))).await?;
    }
    Ok(())
}

fn minute_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(60)
}

fn latest_minute(now: Timestamp) -> i64 {
    minute_of(now) + SKEW_MINUTES
}

pub(crate) const SINCE: &str = "monitoring_since";

const COUNT_MINUTE: Insert<3> = Insert {
    into: "uptime (day, up_minutes, last_minute)",
    then: "ON CONFLICT (day) DO UPDATE \
        SET up_minutes = uptime.up_minutes + 1, last_minute = excluded.last_minute \
        WHERE uptime.last_minute < excluded.last_minute",
};
