//! One call's charges, and what they mean given the counters they meet. No I/O.

use std::iter;
use std::time::Duration;

use jiff::Timestamp;

use crate::client::Payer;
use crate::{Allowance, Client, Window};

/// How far apart two calls that race, or two nodes, may have read the time.
const CLOCK_SKEW_MS: i64 = 10_000;

/// Everything one call spends: a charge for each window, and for each again on the client's /48.
#[derive(Debug)]
pub(crate) struct Spend {
    pub(crate) client: Client,
    pub(crate) now_ms: i64,
    pub(crate) charges: Vec<Charge>,
}

/// An amount to add to one counter.
#[derive(Debug)]
pub(crate) struct Charge {
    pub(crate) payer: Payer,
    pub(crate) window: Window,
    pub(crate) amount: u64,
}

/// A counter's state. Stores answer with one for each charge, in order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub(crate) spent: u64,
    /// Also tells one window from the next.
    pub(crate) ends_ms: i64,
}

impl Spend {
    pub(crate) fn new(client: Client, spends: &[(Window, u32)], now: Timestamp) -> Self {
        let mut charges: Vec<Charge> = Vec::with_capacity(spends.len());
        for &(window, amount) in spends {
            for payer in iter::once(client.0).chain(client.network()) {
                let charge = Charge { payer, window, amount: amount.into() };
                match charges.iter_mut().find(|earlier| earlier.counter() == charge.counter()) {
                    Some(earlier) => earlier.amount += charge.amount,
                    None => charges.push(charge),
                }
            }
        }
        Self { client, now_ms: now.as_millisecond(), charges }
    }

    /// How long until every counter that has no room starts afresh; `None` if all have room.
    pub(crate) fn wait(&self, tallies: &[Tally]) -> Option<Duration> {
        iter::zip(&self.charges, tallies)
            .filter(|(charge, tally)| charge.amount > charge.room(tally))
            .map(|(charge, tally)| charge.end_of(tally, self.now_ms).abs_diff(self.now_ms))
            .map(Duration::from_millis)
            .max()
    }

    /// The counters once this spend is paid.
    pub(crate) fn paid(&self, mut tallies: Vec<Tally>) -> Vec<Tally> {
        for (charge, tally) in iter::zip(&self.charges, &mut tallies) {
            tally.spent += charge.amount;
        }
        tallies
    }

    /// What is left of the first window: the client's own share, or its /48's if that is less.
    pub(crate) fn allowance(&self, tallies: &[Tally]) -> Allowance {
        let payers = 1 + usize::from(self.client.network().is_some());
        let (limit, room, ends_ms) = iter::zip(&self.charges, tallies)
            .take(payers)
            .map(|(charge, tally)| (charge.window.limit(), charge.room(tally), tally.ends_ms))
            // When both are used up, nothing comes back before the later end.
            .min_by_key(|&(_, room, ends_ms)| (room, if room == 0 { -ends_ms } else { 0 }))
            .unwrap_or((0, 0, self.now_ms));
        Allowance {
            limit,
            remaining: u32::try_from(room).unwrap_or(limit),
            resets_at: Timestamp::from_millisecond(ends_ms).unwrap_or(Timestamp::MAX),
        }
    }
}

impl Charge {
    /// Identifies the counter.
    pub(crate) fn counter(&self) -> (Payer, &'static str) {
        (self.payer, self.window.name)
    }

    pub(crate) fn limit(&self) -> u64 {
        u64::from(self.window.limit()) * self.payer.clients_worth()
    }

    /// The counter as it would be if its window opened at `now_ms`.
    pub(crate) fn unopened(&self, now_ms: i64) -> Tally {
        Tally { spent: 0, ends_ms: now_ms + self.window.length_ms }
    }

    /// When a window ends. One that a clock opened in the future lasts no longer than a new one.
    pub(crate) fn end_of(&self, tally: &Tally, now_ms: i64) -> i64 {
        let latest = self.unopened(now_ms).ends_ms;
        if tally.ends_ms > latest + CLOCK_SKEW_MS { latest } else { tally.ends_ms }
    }

    fn room(&self, tally: &Tally) -> u64 {
        self.limit().saturating_sub(tally.spent)
    }
}
