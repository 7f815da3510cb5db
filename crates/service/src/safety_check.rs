//! The safety check of a program that embeds a [`Shortener`](crate::Shortener).

use std::fmt;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, TryStreamExt, stream};
use shorthop_domain::Destination;

use crate::error::{Error, Result};

const DEADLINE: Duration = Duration::from_secs(5);

/// For one bulk call or one batch of an import.
const AT_ONCE: usize = 16;

type IsSafe = dyn Fn(Destination) -> BoxFuture<'static, bool> + Send + Sync;

pub(crate) struct SafetyCheck(pub(crate) Box<IsSafe>);

impl SafetyCheck {
    /// For each page, whether the check refuses it. One that takes too long lets nothing through.
    pub(crate) async fn refusals(&self, pages: Vec<Destination>) -> Result<Vec<bool>> {
        let refuses = |page| async move {
            let is_safe = tokio::time::timeout(DEADLINE, (self.0)(page)).await;
            is_safe.map(|is_safe| !is_safe).map_err(|_| {
                let message = "The safety check did not answer in time. Try again shortly.";
                Error::overloaded().with_message(message.to_owned())
            })
        };
        Box::pin(stream::iter(pages).map(refuses).buffered(AT_ONCE).try_collect()).await
    }
}

impl fmt::Debug for SafetyCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SafetyCheck")
    }
}
