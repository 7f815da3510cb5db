//! When the keyless links to one domain are a wave of spam, and when that began.

use std::collections::HashSet;

use jiff::SignedDuration;

use crate::named::named_enum;
use crate::{Arrival, Sender};

/// A shorter pause never parts links from a wave.
const SHORTEST_LULL: SignedDuration = SignedDuration::from_secs(10);
/// Even the slowest wave is hardly ever quiet for so long.
const LONG_LULL: SignedDuration = SignedDuration::from_mins(5);
/// Between the two, a lull is so many of the wave's average pauses, taken over as many links.
const PAUSES_IN_A_LULL: i32 = 10;

named_enum! {
    /// What has been decided about a wave.
    #[doc(hidden)]
    WaveState {
        /// Nothing yet. Its links work.
        Open = "open",
        /// Its links are disabled, and more are refused.
        Held = "held",
        /// It was found harmless.
        Released = "released",
    }
}

/// How many links make a wave.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct WaveRule {
    pub least_links: u64,
}

impl WaveRule {
    /// What the new links are counted over.
    pub const WINDOW: SignedDuration = SignedDuration::from_hours(1);
    /// Links of this age count towards a domain being established.
    pub const ESTABLISHED_AFTER: SignedDuration = SignedDuration::from_hours(24);

    pub(crate) const LEAST_SENDERS: usize = 3;

    /// The fewest links that count as one gust of a wave.
    pub fn least_gust(self) -> u64 {
        self.least_links / 4
    }

    /// Those of a domain's `links` in the window that come after its last lull. Only they are the
    /// wave, or a stranger could take down someone's links by flooding their domain.
    pub fn since_last_lull(self, links: &mut [Arrival]) -> &[Arrival] {
        links.sort_unstable_by_key(|link| link.at_ms);
        let start = (1..links.len()).rfind(|&at| self.is_lull(&links[..at], &links[at..]));
        &links[start.unwrap_or(0)..]
    }

    /// Neither side is empty.
    fn is_lull(self, before: &[Arrival], after: &[Arrival]) -> bool {
        let quiet_since = before[before.len() - 1].at();
        let pause = after[0].at().duration_since(quiet_since);
        if pause < SHORTEST_LULL {
            return false;
        }
        if !has_enough_senders(before) {
            return true;
        }
        // A wave may come in gusts, as rate limits force it to. A few links are no gust, or a
        // stranger could keep a wave's beginning open without being seen.
        let lately =
            &before[before.partition_point(|it| quiet_since.duration_since(it.at()) > LONG_LULL)..];
        if lately.len() as u64 >= self.least_gust() && has_enough_senders(lately) {
            return false;
        }
        let count = i32::try_from(after.len()).unwrap_or(i32::MAX);
        let usual_pause = after[after.len() - 1].at().duration_since(after[0].at()) / count;
        pause >= LONG_LULL || (count >= PAUSES_IN_A_LULL && pause >= usual_pause * PAUSES_IN_A_LULL)
    }
}

fn has_enough_senders(links: &[Arrival]) -> bool {
    let mut senders = HashSet::<Sender>::new();
    links.iter().any(|link| senders.insert(link.sender) && senders.len() == WaveRule::LEAST_SENDERS)
}
