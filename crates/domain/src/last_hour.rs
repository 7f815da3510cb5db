//! The last hour's keyless links by site, in bounded memory and at a constant cost for each.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use jiff::Timestamp;

use crate::{Arrival, Sender, Site, WaveRule};

/// The links within [`WaveRule::WINDOW`].
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct LastHour {
    /// In the order in which they were added.
    arrivals: VecDeque<Arrival>,
    sites: HashMap<Site, Count>,
    /// The second after which links count.
    start: u32,
}

#[derive(Debug, Default)]
struct Count {
    links: u32,
    /// The latest distinct ones, each with the second of its last link.
    senders: [Option<(Sender, u32)>; WaveRule::LEAST_SENDERS],
}

impl LastHour {
    /// About 25 MB. Beyond it the oldest go, and so the hour grows shorter.
    pub const MOST_LINKS: usize = 200_000;

    /// Forgets the links from over an hour before `now`, or from as far ahead by a wrong clock.
    pub fn move_to(&mut self, now: Timestamp) {
        let window = WaveRule::WINDOW.as_millis() as u64;
        self.start = second(now.as_millisecond().saturating_sub_unsigned(window));
        while self
            .arrivals
            .front()
            .is_some_and(|it| it.at_ms.abs_diff(now.as_millisecond()) >= window)
        {
            self.forget_oldest();
        }
    }

    /// Says how many links its site now has. One that is too old, or can be no wave's, is not added.
    pub fn add(&mut self, arrival: Arrival) -> Option<u64> {
        let at = second(arrival.at_ms);
        if !arrival.may_be_wave || at <= self.start {
            return None;
        }
        if self.arrivals.len() == Self::MOST_LINKS {
            self.forget_oldest();
        }
        self.arrivals.push_back(arrival);
        let Count { links, senders } = self.sites.entry(arrival.site).or_default();
        let own = senders.iter().position(|it| it.is_some_and(|it| it.0 == arrival.sender));
        senders[..=own.unwrap_or(WaveRule::LEAST_SENDERS - 1)].rotate_right(1);
        senders[0] = Some((arrival.sender, at));
        *links += 1;
        Some((*links).into())
    }

    /// How many links a site has, if they are enough for `rule` and from enough senders.
    pub fn reaching(&self, site: Site, rule: WaveRule) -> Option<u64> {
        let Count { links, senders } = self.sites.get(&site)?;
        let has_senders = senders.iter().all(|it| it.is_some_and(|(_, at)| at > self.start));
        Some(u64::from(*links)).filter(|links| has_senders && *links >= rule.least_links)
    }

    /// A site's links. This looks at all links, so it is for when a wave has been found.
    pub fn of_site(&self, site: Site) -> Vec<Arrival> {
        self.arrivals.iter().filter(|arrival| arrival.site == site).copied().collect()
    }

    fn forget_oldest(&mut self) {
        if let Some(oldest) = self.arrivals.pop_front()
            && let Entry::Occupied(mut count) = self.sites.entry(oldest.site)
        {
            count.get_mut().links -= 1;
            if count.get().links == 0 {
                count.remove();
            }
        }
    }
}

fn second(millisecond: i64) -> u32 {
    (millisecond / 1000).clamp(0, u32::MAX.into()) as u32
}
