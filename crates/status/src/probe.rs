//! Asking one component whether it works.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use jiff::Timestamp;

use crate::Listing;

/// A component, and the way to try it.
pub struct Probe {
    pub(crate) id: &'static str,
    pub(crate) name: &'static str,
    pub(crate) decides_uptime: bool,
    pub(crate) is_off: bool,
    attempt: Box<dyn Fn() -> BoxFuture<'static, Finding> + Send + Sync>,
}

/// What a probe found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(crate) fault: Option<String>,
    pub(crate) listing: Option<Listing>,
}

impl Probe {
    /// A component whose probe takes longer than this is down.
    pub const DEADLINE: Duration = Duration::from_secs(5);

    /// A component that must work for a minute to count as up.
    pub fn new<F>(
        id: &'static str,
        name: &'static str,
        attempt: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Finding> + Send + 'static,
    {
        let attempt = Box::new(move || attempt().boxed());
        Self { id, name, decides_uptime: true, is_off: false, attempt }
    }

    /// Says whether the operator has switched the component off.
    #[doc(hidden)]
    #[must_use]
    pub fn off(self, is_off: bool) -> Self {
        Self { is_off, ..self }
    }

    /// Makes a failure degrade the status without costing uptime.
    #[must_use]
    pub fn advisory(self) -> Self {
        Self { decides_uptime: false, ..self }
    }

    pub(crate) async fn run(&self) -> Finding {
        // A panic must not end the monitor, whose silence would count as downtime for good.
        let attempt = AssertUnwindSafe(async { (self.attempt)().await }).catch_unwind();
        match tokio::time::timeout(Self::DEADLINE, attempt).await {
            Ok(Ok(finding)) => finding,
            Ok(Err(_)) => Finding::down("the probe panicked"),
            Err(_) => Finding::down(format_args!("no answer within {:?}", Self::DEADLINE)),
        }
    }
}

impl Finding {
    /// The component works.
    pub fn up() -> Self {
        Self { fault: None, listing: None }
    }

    /// The component does not work. The cause is logged and never published.
    pub fn down(cause: impl fmt::Display) -> Self {
        Self { fault: Some(cause.to_string()), listing: None }
    }

    /// Adds the size and age of a component that is a list of domains.
    #[must_use]
    pub fn listing(self, domains: u64, updated_at: Option<Timestamp>) -> Self {
        Self { listing: Some(Listing { domains, updated_at }), ..self }
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Probe").field("id", &self.id).finish_non_exhaustive()
    }
}
