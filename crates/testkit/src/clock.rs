//! Time that moves only when a test moves it.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

/// A clock that stands still. Clones show the same time.
#[derive(Clone, Debug)]
pub struct Clock(Arc<Mutex<Timestamp>>);

impl Clock {
    /// A clock at an ISO 8601 time.
    #[track_caller]
    pub fn at(time: &str) -> Self {
        Self(Arc::new(Mutex::new(time.parse().expect("not a time"))))
    }

    /// Moves it forward.
    pub fn advance(&self, seconds: i64) {
        let mut now = self.0.lock();
        *now = now.checked_add(SignedDuration::from_secs(seconds)).expect("beyond the calendar");
    }

    /// A function that reads it, to give to the code under test.
    pub fn reader(&self) -> impl Fn() -> Timestamp + Send + Sync + use<> {
        let now = Arc::clone(&self.0);
        move || *now.lock()
    }
}
