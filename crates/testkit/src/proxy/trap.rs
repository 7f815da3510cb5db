//! Catching the reply to one particular request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::Switch;
use crate::eventually;

/// The longest pattern, and so how much of a stream is kept to match across reads.
pub(super) const MAX_PATTERN_BYTES: usize = 1024;

/// A fault that happens once. Dropping it disarms it and lets a held reply go.
#[derive(Debug)]
#[must_use = "dropping a trap disarms it"]
pub struct Trap {
    snare: Arc<Snare>,
    switch: Arc<Switch>,
}

impl Trap {
    /// Whether the server has sent the reply and the proxy has caught it.
    pub fn sprung(&self) -> bool {
        self.snare.sprung.load(SeqCst)
    }

    /// Blocks until [`Self::sprung`].
    #[track_caller]
    pub fn wait(&self) {
        let what = format!("a reply to `{}`", self.snare.pattern.escape_ascii());
        eventually(&what, || self.sprung());
    }

    /// Lets a held reply go on to the client.
    pub fn release(self) {}

    pub(super) fn set(switch: &Arc<Switch>, pattern: &[u8], action: Action) -> Self {
        assert!(
            (1..=MAX_PATTERN_BYTES).contains(&pattern.len()),
            "a pattern has 1 to {MAX_PATTERN_BYTES} bytes"
        );
        let (sprung, released) = Default::default();
        let snare = Arc::new(Snare { pattern: pattern.into(), action, sprung, released });
        switch.state.lock().snares.push(Arc::clone(&snare));
        Self { snare, switch: Arc::clone(switch) }
    }
}

impl Drop for Trap {
    fn drop(&mut self) {
        let mut state = self.switch.state.lock();
        state.snares.retain(|snare| !Arc::ptr_eq(snare, &self.snare));
        self.snare.released.store(true, SeqCst);
        self.switch.changed.notify_all();
    }
}

/// The side of a trap that connections see.
#[derive(Debug)]
pub(super) struct Snare {
    pattern: Vec<u8>,
    pub(super) action: Action,
    pub(super) sprung: AtomicBool,
    pub(super) released: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Drop,
    Hold,
}

impl Snare {
    /// Whether the pattern occurs in `stream` and ends after its first `old` bytes.
    pub(super) fn matches(&self, stream: &[u8], old: usize) -> bool {
        let from = old.saturating_sub(self.pattern.len() - 1);
        stream[from..].windows(self.pattern.len()).any(|bytes| bytes == self.pattern)
    }
}
