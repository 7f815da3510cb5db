//! Waiting for something that another thread or process does.

use std::thread;
use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it can be generous to a busy machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(10);

/// Asks `holds` until it is true. After a minute, panics naming `what` was awaited.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    assert!(poll(|| holds().then_some(())).is_some(), "waited {PATIENCE:?} in vain: {what}");
}

/// [`eventually`] for an async closure, leaving the runtime free in between.
pub async fn eventually_async(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < PATIENCE, "waited {PATIENCE:?} in vain: {what}");
        tokio::time::sleep(PAUSE).await;
    }
}

/// The first answer `probe` gives, or `None` once patience runs out.
pub(crate) fn poll<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let answer = probe();
        if answer.is_some() || started.elapsed() > PATIENCE {
            return answer;
        }
        thread::sleep(PAUSE);
    }
}
