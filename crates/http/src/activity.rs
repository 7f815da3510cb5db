//! What a connection is doing, and for how long its client has kept it waiting.
//!
//! A request only stores a time here. The connection's one timer looks at that when it fires and
//! re-arms itself, which is far cheaper than a timer for each request.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::Deadlines;

pub(crate) struct Activity {
    accepted: Instant,
    /// Nanoseconds from `accepted` to the latest progress; zero until there is some.
    progressed: AtomicU64,
    /// Requests whose bodies are still arriving.
    pub(crate) receiving: Count,
    /// Requests that the service is working on.
    pub(crate) serving: Count,
}

impl Activity {
    pub(crate) fn new() -> Self {
        Self {
            accepted: Instant::now(),
            progressed: AtomicU64::new(0),
            receiving: Count::default(),
            serving: Count::default(),
        }
    }

    /// Notes a whole step, such as a request's head or a response. Stray bytes are not progress.
    pub(crate) fn progress(&self, now: Instant) {
        self.progressed.store((now - self.accepted).as_nanos() as u64, Relaxed);
    }

    /// For how long the next move has been the client's.
    pub(crate) fn waited(&self, now: Instant) -> Duration {
        if self.serving.get() > 0 {
            return Duration::ZERO;
        }
        now - (self.accepted + Duration::from_nanos(self.progressed.load(Relaxed)))
    }

    /// Ends when the client is late with its first request, or with a later one.
    pub(crate) async fn abandoned(&self, deadlines: &Deadlines) {
        let first = deadlines.headers.min(deadlines.idle);
        sleep(first).await;
        if self.progressed.load(Relaxed) > 0 {
            self.idle_after(deadlines.idle - first, deadlines.idle).await;
        }
    }

    /// Ends when the connection has had no request for `limit`, counted from this call at most.
    pub(crate) async fn idle_for(&self, limit: Duration) {
        self.idle_after(limit, limit).await;
    }

    async fn idle_after(&self, mut left: Duration, limit: Duration) {
        loop {
            sleep(left).await;
            // A body has a deadline of its own.
            left = match self.receiving.get() {
                0 => limit.saturating_sub(self.waited(Instant::now())),
                _ => limit,
            };
            if left.is_zero() {
                return;
            }
        }
    }
}

/// A number of things in progress.
#[derive(Default)]
pub(crate) struct Count(AtomicUsize);

/// One of a [`Count`], until dropped.
pub(crate) struct Counted<'a>(&'a Count);

impl Count {
    pub(crate) fn enter(&self) -> Counted<'_> {
        self.0.fetch_add(1, Relaxed);
        Counted(self)
    }

    fn get(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
    }
}
