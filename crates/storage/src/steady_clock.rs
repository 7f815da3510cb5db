//! The time by which old data is deleted, which does not follow a jump of the system's clock.
//!
//! It is kept in the database, and moves by the time that a node has really been running. A clock
//! that differs from it by over an hour, whether it is wrong or the service was down, is followed
//! only as far as it has differed throughout a week of running.

use diesel::prelude::*;
use jiff::Timestamp;
use tokio::time::Instant;

use crate::Store;
use crate::database::{Connection, Insert};
use crate::error::Result;
use crate::schema::{counters, links, time};

const HOUR_MS: i64 = 3_600_000;
const TOLERANCE_MS: i64 = HOUR_MS;
const PROBATION_MS: i64 = 7 * 24 * HOUR_MS;

/// The rows of `counters` that hold a [`State`].
const NAMES: [&str; 3] = ["steady_time", "steady_doubted", "steady_difference"];

const SAVE: Insert<2> = Insert {
    into: "counters (name, value)",
    then: "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
};

/// One node at a time may use it, and should read it several times an hour.
#[doc(hidden)]
#[derive(Debug)]
pub struct SteadyClock {
    store: Store,
    last_read: Instant,
}

/// All in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct State {
    time: i64,
    /// For how long the system's clock has differed.
    doubted: i64,
    /// The least that it has differed by meanwhile; zero if it does not.
    difference: i64,
}

impl SteadyClock {
    pub fn new(store: Store) -> Self {
        Self { store, last_read: Instant::now() }
    }

    /// A time that has surely passed. It is never later than [`Store::now`].
    pub async fn now(&mut self) -> Result<Timestamp> {
        // Reset first: a write that seems to fail may have counted the time.
        let elapsed = std::mem::replace(&mut self.last_read, Instant::now()).elapsed();
        let (elapsed, clock) = (elapsed.as_millis() as i64, self.store.now().as_millisecond());
        let step = self.store.database.write(move |db| {
            Box::pin(async move {
                let state = load(db, clock).await?.step(elapsed, clock);
                let values = [state.time, state.doubted, state.difference];
                let rows: Vec<_> = NAMES.into_iter().zip(values).collect();
                SAVE.run(db, &rows, |&(name, value)| [name.into(), value.into()]).await?;
                Ok(time(state.time.min(clock)))
            })
        });
        step.await
    }
}

/// A database that has no such time yet starts from its newest link.
async fn load(db: &mut Connection, clock: i64) -> Result<State> {
    let rows: Vec<(String, i64)> =
        db.load(counters::table.filter(counters::name.eq_any(NAMES))).await?;
    let value = |name| rows.iter().find(|(it, _)| it == name).map(|(_, value)| *value);
    if let [Some(time), doubted, difference] = NAMES.map(value) {
        return Ok(State {
            time,
            doubted: doubted.unwrap_or(0),
            difference: difference.unwrap_or(0),
        });
    }
    let newest = links::table.order(links::id.desc()).select(links::created_at).limit(1);
    Ok(State::at(db.first(newest).await?.map_or(clock, |created: i64| created.min(clock))))
}

impl State {
    fn at(time: i64) -> Self {
        Self { time, doubted: 0, difference: 0 }
    }

    fn step(self, elapsed: i64, clock: i64) -> Self {
        let time = self.time + elapsed;
        let difference = clock - time;
        if difference.abs() <= TOLERANCE_MS {
            return Self::at(clock);
        }
        if difference.signum() != self.difference.signum() {
            return Self { time, doubted: 0, difference };
        }
        let least = std::cmp::min_by_key(difference, self.difference, |it| it.abs());
        match self.doubted + elapsed {
            PROBATION_MS.. => Self::at(time + least),
            doubted => Self { time, doubted, difference: least },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 24;

    /// How many hours ahead the steady time ends up, after spells of `(hours, hours ahead)`.
    fn lead(spells: &[(i64, i64)]) -> i64 {
        let (mut state, mut running) = (State::at(0), 0);
        for &(hours, ahead) in spells {
            for _ in 0..hours {
                running += 1;
                state = state.step(HOUR_MS, (running + ahead) * HOUR_MS);
            }
        }
        state.time / HOUR_MS - running
    }

    #[test]
    fn a_jump_either_way_is_followed_only_after_a_week() {
        for jump in [2, 730 * DAY, -730 * DAY] {
            assert_eq!(lead(&[(5, 0), (7 * DAY, jump)]), 0);
            assert_eq!(lead(&[(5, 0), (7 * DAY + 1, jump)]), jump);
            assert_eq!(lead(&[(6 * DAY, jump), (1, 0), (6 * DAY, jump)]), 0);
        }
        assert_eq!(lead(&[(1, 1)]), 1);
    }

    #[test]
    fn a_jump_does_not_inherit_the_week_of_an_outage() {
        assert_eq!(lead(&[(7 * DAY, 48), (DAY, 730 * DAY)]), 48);
        assert_eq!(lead(&[(7 * DAY, -48), (DAY, 730 * DAY)]), 0);
    }

    #[test]
    fn a_service_that_is_off_every_night_catches_up() {
        let days: Vec<_> = (1..=60).map(|day| (12, 12 * day)).collect();
        assert!(60 * 12 - lead(&days) < 15 * DAY);
    }
}
