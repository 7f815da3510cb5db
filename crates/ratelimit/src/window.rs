//! What is limited, and to how much.

use std::time::Duration;

/// At most `limit` in `length`, counted from a client's first accepted spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub(crate) name: &'static str,
    limit: u32,
    pub(crate) length_ms: i64,
}

impl Window {
    /// Windows with the same `name` share one count, so a limit can change under a running window.
    ///
    /// `length` is brought into the range from a millisecond to a hundred years.
    pub const fn new(name: &'static str, limit: u32, length: Duration) -> Self {
        const CENTURY_MS: u128 = 36_525 * 86_400_000;
        let length_ms = match length.as_millis() {
            0 => 1,
            length @ ..CENTURY_MS => length,
            _ => CENTURY_MS,
        };
        Self { name, limit, length_ms: length_ms as i64 }
    }

    /// How much one client may spend in one window.
    pub const fn limit(self) -> u32 {
        self.limit
    }
}
