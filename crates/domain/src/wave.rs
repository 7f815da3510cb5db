//! When the keyless links to one domain are a wave of spam, and when that began.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use crate::named::named_enum;

const LEAST_SENDERS: usize = 3;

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

/// One of 4,096 groups of clients: enough to tell three apart, while each group has a million IPv4
/// addresses.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sender(pub u16);

impl Sender {
    /// The group of `client`. Without `salt`, a spammer could pick addresses that share one.
    pub fn of(client: &[u8], salt: i64) -> Self {
        let digest = Sha256::new().chain_update(salt.to_be_bytes()).chain_update(client).finalize();
        Self(u16::from_be_bytes([digest[0], digest[1]]) >> 4)
    }
}

/// The links that one sender made to one domain within one minute.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Burst {
    pub sender: Sender,
    pub links: u64,
    pub first: Timestamp,
    pub last: Timestamp,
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
    /// How old the links are that speak for a domain.
    pub const ESTABLISHED_AFTER: SignedDuration = SignedDuration::from_hours(24);

    /// Whether so many links in a window, from so many senders, can be a wave. They are one if the
    /// domain has fewer established links.
    pub fn is_reached_by(self, links: u64, senders: usize) -> bool {
        links >= self.least_links && senders >= LEAST_SENDERS
    }

    /// Those of a window's `bursts` that come after its last lull. Only they are the wave, or a
    /// stranger could take down someone's links by flooding their domain.
    pub fn since_last_lull(self, bursts: &mut [Burst]) -> &[Burst] {
        bursts.sort_unstable_by_key(|burst| burst.first);
        let (mut start, mut quiet_since) = (0, Timestamp::MIN);
        for (at, burst) in bursts.iter().enumerate() {
            let (before, after) = bursts.split_at(at);
            if at > 0 && self.is_lull(before, quiet_since, after) {
                start = at;
            }
            quiet_since = quiet_since.max(burst.last);
        }
        &bursts[start..]
    }

    fn is_lull(self, before: &[Burst], quiet_since: Timestamp, after: &[Burst]) -> bool {
        let pause = after[0].first.duration_since(quiet_since);
        if pause < SHORTEST_LULL {
            return false;
        }
        if senders(before.iter()) < LEAST_SENDERS {
            return true;
        }
        // A wave may come in gusts, as rate limits force it to.
        let lately = before.iter().filter(|it| quiet_since.duration_since(it.last) <= LONG_LULL);
        if senders(lately.clone()) >= LEAST_SENDERS && links(lately) >= self.least_links / 20 {
            return false;
        }
        let count = i32::try_from(links(after.iter())).unwrap_or(i32::MAX);
        let end = after.iter().map(|burst| burst.last).max().unwrap_or(after[0].first);
        let usual_pause = end.duration_since(after[0].first) / count.max(1);
        pause >= LONG_LULL || (count >= PAUSES_IN_A_LULL && pause >= usual_pause * PAUSES_IN_A_LULL)
    }
}

fn senders<'a>(bursts: impl Iterator<Item = &'a Burst>) -> usize {
    HashSet::<Sender>::from_iter(bursts.map(|burst| burst.sender)).len()
}

fn links<'a>(bursts: impl Iterator<Item = &'a Burst>) -> u64 {
    bursts.map(|burst| burst.links).sum()
}
