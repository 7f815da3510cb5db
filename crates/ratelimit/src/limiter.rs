//! Taking, refunding and looking, in whichever store is at hand.

use std::sync::Arc;

use jiff::Timestamp;

use crate::memory::Memory;
use crate::redis::Redis;
use crate::spend::{Spend, Tally};
use crate::{Allowance, Client, Denial, Error, Grant, Window};

/// Counts what clients spend. Clones share their counts.
#[derive(Clone, Debug)]
pub struct Limiter {
    memory: Arc<Memory>,
    redis: Option<Arc<Redis>>,
}

impl Limiter {
    /// Counts in this process.
    ///
    /// It holds at most 524,288 counters, one for each client and window, in about 20 MB. Nearing
    /// that it forgets the ended ones first and then the least used.
    pub fn memory() -> Self {
        Self { memory: Arc::new(Memory::new()), redis: None }
    }

    /// Counts in the Redis or Valkey at a `redis://` or `rediss://` URL, shared with other nodes.
    ///
    /// The first call connects, in a task on its runtime. A call waits at most 1 s for a connection
    /// and 0.5 s for an answer. After one failure, calls count in [memory](Self::memory) without
    /// waiting, and the task tries again every second.
    pub fn redis(url: &str) -> Result<Self, Error> {
        Ok(Self { redis: Some(Arc::new(Redis::new(url)?)), ..Self::memory() })
    }

    /// Spends each amount from its window, or nothing at all if one of them lacks the room.
    ///
    /// An amount of zero always fits and opens no window. The answer's allowance describes the first
    /// window; with no windows, its limit is zero.
    pub async fn take(
        &self,
        client: Client,
        spends: &[(Window, u32)],
        now: Timestamp,
    ) -> Result<Grant, Denial> {
        let spend = Spend::new(client, spends, now);
        let (before, in_redis) = self.try_spend(&spend).await;
        match spend.wait(&before) {
            None => Ok(Grant { tallies: spend.paid(before), spend, in_redis }),
            Some(retry_after) => Err(Denial { allowance: spend.allowance(&before), retry_after }),
        }
    }

    /// Gives a spend back to the windows it came from, and returns what is left of the first.
    ///
    /// A window that has rolled over gets nothing, and one refunded to zero is as if never opened.
    /// A spend made in Redis stays spent if Redis has gone away since.
    pub async fn refund(&self, grant: Grant) -> Allowance {
        let Grant { spend, tallies, in_redis } = grant;
        let after = match &self.redis {
            Some(redis) if in_redis => redis.refund(&spend, &tallies).await.unwrap_or(tallies),
            _ => self.memory.refund(&spend, &tallies),
        };
        spend.allowance(&after)
    }

    /// What `client` has left of `window`, spending nothing.
    pub async fn peek(&self, client: Client, window: Window, now: Timestamp) -> Allowance {
        let spend = Spend::new(client, &[(window, 0)], now);
        spend.allowance(&self.try_spend(&spend).await.0)
    }

    /// Has a store pay `spend` if it can. Returns the counters as they were, and whether in Redis.
    async fn try_spend(&self, spend: &Spend) -> (Vec<Tally>, bool) {
        if let Some(redis) = &self.redis
            && let Some(before) = redis.take(spend).await
        {
            return (before, true);
        }
        (self.memory.take(spend), false)
    }
}
