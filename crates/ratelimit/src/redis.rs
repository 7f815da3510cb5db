//! Counters in Redis or Valkey, shared between nodes.

mod endpoint;
mod scripts;
mod session;

use std::sync::{Arc, OnceLock};

use redis::ScriptInvocation;

use self::endpoint::Endpoint;
pub use self::endpoint::Error;
use self::session::Session;
use crate::spend::{Spend, Tally};

/// The same two operations as in memory, each `None` while the server is away.
#[derive(Debug)]
pub(crate) struct Redis {
    endpoint: Arc<Endpoint>,
    session: OnceLock<Session>,
}

impl Redis {
    pub(crate) fn new(url: &str) -> Result<Self, Error> {
        Ok(Self { endpoint: Arc::new(Endpoint::parse(url)?), session: OnceLock::new() })
    }

    pub(crate) async fn take(&self, spend: &Spend) -> Option<Vec<Tally>> {
        self.run(scripts::take(spend)).await
    }

    pub(crate) async fn refund(&self, spend: &Spend, paid: &[Tally]) -> Option<Vec<Tally>> {
        self.run(scripts::refund(spend, paid)).await
    }

    async fn run(&self, call: ScriptInvocation<'_>) -> Option<Vec<Tally>> {
        let session = self.session.get_or_init(|| Session::start(Arc::clone(&self.endpoint)));
        let counters: Vec<(u64, i64)> = session.run(call).await?;
        Some(counters.into_iter().map(|(spent, ends_ms)| Tally { spent, ends_ms }).collect())
    }
}
