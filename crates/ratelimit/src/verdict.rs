//! The limiter's answers.

use std::time::Duration;

use crate::Allowance;
use crate::spend::{Spend, Tally};

/// An accepted spend. It stays spent unless handed to [`Limiter::refund`](crate::Limiter::refund).
#[derive(Debug)]
pub struct Grant {
    pub(crate) spend: Spend,
    pub(crate) tallies: Vec<Tally>,
    pub(crate) in_redis: bool,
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
