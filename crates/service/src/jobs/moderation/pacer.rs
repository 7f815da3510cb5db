//! When each new link's redirects are followed, so that no sender crowds out the others, and no
//! destination is flooded by us.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use shorthop_domain::{Sender, Site};
use shorthop_storage::{ChainChecks, Turn};

const SENDER_SPACING: SignedDuration = SignedDuration::from_secs(1);
const DOMAIN_SPACING: SignedDuration = SignedDuration::from_millis(250);
const MOST_WAITING: u64 = 100_000;

#[derive(Debug, Default)]
pub(super) struct Pacer {
    /// The next free turn of each that has none now.
    senders: HashMap<Sender, Timestamp>,
    domains: HashMap<Site, Timestamp>,
    waiting: u64,
    /// How many links each sender has queued in this hour, and which that is.
    queued: HashMap<Sender, u32>,
    hour: i64,
}

impl Pacer {
    /// Prepares for a batch of new links, given how many are `waiting` in the queue.
    pub(super) fn begin(&mut self, now: Timestamp, waiting: u64) {
        // A turn that is too far ahead was given out under a wrong clock.
        let is_ahead = |next: &Timestamp| {
            *next > now && next.duration_since(now) <= 2 * ChainChecks::LONGEST_WAIT
        };
        self.senders.retain(|_, next| is_ahead(next));
        self.domains.retain(|_, next| is_ahead(next));
        self.waiting = waiting;
        let hour = now.as_second().div_euclid(3600);
        if std::mem::replace(&mut self.hour, hour) != hour {
            self.queued.clear();
        }
    }

    /// `None` if the link is beyond its sender's or its domain's share, or the queue is full.
    pub(super) fn schedule(
        &mut self,
        sender: Sender,
        domain: Site,
        now: Timestamp,
    ) -> Option<Turn> {
        let of_sender = self.senders.get(&sender).copied().unwrap_or(now);
        let of_domain = self.domains.get(&domain).copied().unwrap_or(now);
        let due = of_sender.max(of_domain);
        if self.waiting >= MOST_WAITING || due.duration_since(now) > ChainChecks::LONGEST_WAIT {
            return None;
        }
        // Neither waits for the other's backlog, which a stranger could build up.
        self.senders.insert(sender, of_sender.checked_add(SENDER_SPACING).ok()?);
        self.domains.insert(domain, of_domain.checked_add(DOMAIN_SPACING).ok()?);
        self.waiting += 1;
        let queued = self.queued.entry(sender).or_default();
        *queued += 1;
        Some(Turn { due, rank: *queued })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_waits_for_itself_alone_and_for_at_most_an_hour() {
        let (mut pacer, now) = (Pacer::default(), Timestamp::UNIX_EPOCH);
        let mut wait = |sender, domain: &str| {
            pacer
                .schedule(Sender(sender), Site::of(domain), now)
                .map(|turn| turn.due.as_millisecond())
        };
        let flood = Vec::from_iter((0..=3601).map(|n| wait(1, &format!("{n}.example"))));
        assert_eq!(flood[..3], [Some(0), Some(1000), Some(2000)]);
        assert_eq!(flood[3600..], [Some(3_600_000), None]);

        let crowd = [2, 3, 4].map(|sender| wait(sender, "busy.example"));
        assert_eq!(crowd, [Some(0), Some(250), Some(500)]);
        assert_eq!(wait(5, "quiet.example"), Some(0));
    }

    #[test]
    fn a_newcomer_goes_before_a_backlog() {
        let (mut pacer, now) = (Pacer::default(), Timestamp::UNIX_EPOCH);
        let ranks = [1, 1, 1, 2]
            .map(|n| pacer.schedule(Sender(n), Site::of("a.example"), now).unwrap().rank);
        assert_eq!(ranks, [1, 2, 3, 1]);
    }

    #[test]
    fn a_full_queue_takes_no_more_and_past_turns_are_forgotten() {
        let (mut pacer, now) = (Pacer::default(), Timestamp::UNIX_EPOCH);
        pacer.begin(now, MOST_WAITING - 1);
        assert_eq!(
            [1, 2].map(|n| pacer.schedule(Sender(n), Site::of("a.example"), now).is_some()),
            [true, false]
        );
        pacer.begin(now + SENDER_SPACING, 0);
        assert!(pacer.senders.is_empty() && pacer.domains.is_empty());
    }
}
