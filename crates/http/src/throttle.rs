//! Keeps a failure that repeats from flooding the log.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(10);

pub(crate) struct Throttle {
    lines_per_window: u32,
    window: Mutex<Window>,
}

struct Window {
    start: Instant,
    lines: u32,
    suppressed: u64,
}

impl Throttle {
    pub(crate) fn new(lines_per_window: u32) -> Self {
        let window = Window { start: Instant::now(), lines: 0, suppressed: 0 };
        Self { lines_per_window, window: Mutex::new(window) }
    }

    /// If a line may be written now, the number left out since the last one.
    pub(crate) fn admit(&self, now: Instant) -> Option<u64> {
        let mut window = self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if now.duration_since(window.start) >= WINDOW {
            (window.start, window.lines) = (now, 0);
        }
        if window.lines == self.lines_per_window {
            window.suppressed += 1;
            return None;
        }
        window.lines += 1;
        Some(std::mem::take(&mut window.suppressed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_window_reports_what_was_left_out() {
        let throttle = Throttle::new(2);
        let now = Instant::now() + WINDOW;
        let first = [(); 4].map(|()| throttle.admit(now));
        assert_eq!(first, [Some(0), Some(0), None, None]);
        assert_eq!(throttle.admit(now + WINDOW - Duration::from_millis(1)), None);
        let second = [(); 3].map(|()| throttle.admit(now + WINDOW));
        assert_eq!(second, [Some(3), Some(0), None]);
    }
}
