//! The limiter's answers.

use std::time::Duration;

use jiff::Timestamp;

use crate::spend::{Spend, Tally};

/// What a client has left of one window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// The window's limit.
    pub limit: u32,
    /// How much can still be spent.
    pub remaining: u32,
    /// When the window ends, or would end if it opened now.
    pub resets_at: Timestamp,
}

/// An accepted spend. It stays spent unless handed to [`Limiter::refund`](crate::Limiter::refund).
#[derive(Debug)]
pub struct Grant {
    pub(crate) spend: Spend,
    pub(crate) tallies: Vec<Tally>,
    pub(crate) in_redis: bool,
}

impl Allowance {
    /// The Unix second by which the window has ended.
    pub fn resets_at_second(&self) -> i64 {
        self.resets_at.as_second() + i64::from(self.resets_at.subsec_nanosecond() > 0)
    }
}

impl Grant {
    /// What the spend left of its first window.
    pub fn allowance(&self) -> Allowance {
        self.spend.allowance(&self.tallies)
    }
}

/// A refused spend, which cost nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a rate limit was reached; retry in {retry_after:?}")]
pub struct Denial {
    pub(crate) allowance: Allowance,
    pub(crate) retry_after: Duration,
}

impl Denial {
    /// What is left of the spend's first window, whichever window refused.
    pub fn allowance(&self) -> Allowance {
        self.allowance
    }

    /// The wait for the window that refused, or the longest if several did. Never zero.
    pub fn retry_after(&self) -> Duration {
        self.retry_after
    }
}
