//! What is left of a window.

use jiff::Timestamp;

/// What a client has left of one window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// The window's limit.
    pub limit: u32,
    /// How much can still be spent.
    pub remaining: u32,
    /// When the window ends, or would end if it opened now.
    pub resets_at: Timestamp,
}

impl Allowance {
    /// The Unix second by which the window has ended.
    pub fn resets_at_second(&self) -> i64 {
        self.resets_at.as_second() + i64::from(self.resets_at.subsec_nanosecond() > 0)
    }
}
