//! When each new link's redirects are followed, so that no sender crowds out the others, and no
//! destination is flooded by us.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use shorthop_domain::Sender;
use shorthop_storage::ChainChecks;

const SENDER_SPACING: SignedDuration = SignedDuration::from_secs(1);
const DOMAIN_SPACING: SignedDuration = SignedDuration::from_millis(200);
const MOST_WAITING: u64 = 100_000;

#[derive(Debug, Default)]
pub(super) struct Pacer {
    /// The next free turn of each that has none now.
    senders: HashMap<Sender, Timestamp>,
    domains: HashMap<String, Timestamp>,
    waiting: u64,
}

impl Pacer {
    /// Starts on some links, with so many `waiting` in the queue.
    pub(super) fn begin(&mut self, now: Timestamp, waiting: u64) {
        // One that is further off than it can be was given out by a wrong clock.
        let is_ahead = |next: &Timestamp| {
            *next > now && next.duration_since(now) <= 2 * ChainChecks::LONGEST_WAIT
        };
        self.senders.retain(|_, next| is_ahead(next));
        self.domains.retain(|_, next| is_ahead(next));
        self.waiting = waiting;
    }

    /// `None` if the link is beyond its sender's or its domain's share, or the queue is full.
    pub(super) fn schedule(
        &mut self,
        sender: Sender,
        domain: &str,
        now: Timestamp,
    ) -> Option<Timestamp> {
        let of_sender = self.senders.get(&sender).copied().unwrap_or(now);
        let of_domain = self.domains.get(domain).copied().unwrap_or(now);
        let due = of_sender.max(of_domain);
        if self.waiting >= MOST_WAITING || due.duration_since(now) > ChainChecks::LONGEST_WAIT {
            return None;
        }
        // Neither waits for the other's backlog, which a stranger could build up.
        self.senders.insert(sender, of_sender.checked_add(SENDER_SPACING).ok()?);
        self.domains.insert(domain.to_owned(), of_domain.checked_add(DOMAIN_SPACING).ok()?);
        self.waiting += 1;
        Some(due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_waits_for_itself_alone_and_for_at_most_an_hour() {
        let (mut pacer, now) = (Pacer::default(), Timestamp::UNIX_EPOCH);
        let mut wait = |sender, domain: &str| {
            pacer.schedule(Sender(sender), domain, now).map(Timestamp::as_millisecond)
        };
        let flood = Vec::from_iter((0..=3601).map(|n| wait(1, &format!("{n}.example"))));
        assert_eq!(flood[..3], [Some(0), Some(1000), Some(2000)]);
        assert_eq!(flood[3600..], [Some(3_600_000), None]);

        let crowd = [2, 3, 4].map(|sender| wait(sender, "busy.example"));
        assert_eq!(crowd, [Some(0), Some(200), Some(400)]);
        assert_eq!(wait(5, "quiet.example"), Some(0));
    }

    #[test]
    fn a_full_queue_takes_no_more_and_past_turns_are_forgotten() {
        let (mut pacer, now) = (Pacer::default(), Timestamp::UNIX_EPOCH);
        pacer.begin(now, MOST_WAITING - 1);
        assert_eq!([1, 2].map(|n| pacer.schedule(Sender(n), "a.example", now)), [Some(now), None]);
        pacer.begin(now + SENDER_SPACING, 0);
        assert!(pacer.senders.is_empty() && pacer.domains.is_empty());
    }
}
