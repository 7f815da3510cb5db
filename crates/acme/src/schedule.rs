//! When to order, within Let's Encrypt's limits: for an account, 5 failed validations of a name in
//! an hour, and 300 orders in three hours.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use shorthop_storage::CertificateState;
use tokio::time::Instant;

use crate::failure::Blame;

/// The waits after each refusal in a row. The last one repeats.
const BACKOFF_MINUTES: [i64; 8] = [1, 5, 15, 40, 120, 240, 480, 720];
const SOON: SignedDuration = SignedDuration::from_secs(1);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(13);

/// Names that keep failing get this many orders at once, and then one in each interval. That is 110
/// in three hours, which leaves most of the account's to new names and renewals.
const RETRY_BURST: u32 = 20;
const RETRY_INTERVAL: Duration = Duration::from_secs(120);

const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// By then the account has room for one more order.
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(40);

/// Whether a name is to be ordered from `authority` now.
pub(crate) fn is_due(state: Option<&CertificateState>, authority: &str, now: Timestamp) -> bool {
    state.is_none_or(|state| {
        // Only a clock that was ahead can have put it further off than this.
        let latest = after(now, LONGEST_WAIT).max(state.expires_at.unwrap_or(now));
        state.authority != authority || state.due_at <= now || state.due_at > latest
    })
}

/// With a third of its life left, but never at once, whatever its dates and our clock say.
pub(crate) fn renewal(not_before: Timestamp, not_after: Timestamp, now: Timestamp) -> Timestamp {
    let life = not_after.duration_since(not_before);
    after(not_before, life / 3 * 2).max(after(now, (life / 10).clamp(SOON, LONGEST_WAIT)))
}

/// When to try again after a failure, where `failures` includes this one if it counts.
pub(crate) fn retry(blame: Blame, failures: u64, now: Timestamp) -> Timestamp {
    let step = (failures.saturating_sub(1) as usize).min(BACKOFF_MINUTES.len() - 1);
    match blame {
        Blame::Name => after(now, SignedDuration::from_mins(BACKOFF_MINUTES[step])),
        Blame::RateLimit => after(now, SignedDuration::from_hours(1)),
        Blame::Authority => now,
    }
}

pub(crate) fn after(time: Timestamp, wait: SignedDuration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// What holds back the names whose last attempt failed. No other name waits for them.
pub(crate) struct Pace {
    paused_until: Instant,
    /// How long the next pause for an authority that is away lasts.
    pause: Duration,
    /// When the retries so far will have been made up for.
    retries_until: Instant,
}

impl Pace {
    const FIRST_PAUSE: Duration = Duration::from_secs(2);

    pub(crate) fn new(now: Instant) -> Self {
        Self { paused_until: now, pause: Self::FIRST_PAUSE, retries_until: now }
    }

    pub(crate) fn is_paused(&self, now: Instant) -> bool {
        now < self.paused_until
    }

    /// Takes one of the orders that failing names share, if any is left.
    pub(crate) fn take_retry(&mut self, now: Instant) -> bool {
        let until = self.retries_until.max(now) + RETRY_INTERVAL;
        let is_left = until <= now + RETRY_BURST * RETRY_INTERVAL;
        if is_left {
            self.retries_until = until;
        }
        is_left
    }

    /// Takes note of how an attempt ended.
    pub(crate) fn note(&mut self, blame: Option<Blame>, now: Instant) {
        match blame {
            // Attempts that began together fail together, and count once.
            Some(Blame::Authority) if self.is_paused(now) => {}
            Some(Blame::Authority) => {
                self.paused_until = now + self.pause;
                self.pause = (2 * self.pause).min(LONGEST_PAUSE);
            }
            Some(Blame::RateLimit) => self.paused_until = now + RATE_LIMIT_PAUSE,
            Some(Blame::Name) | None => self.pause = Self::FIRST_PAUSE,
        }
    }
}

#[cfg(test)]
mod tests {
    use shorthop_domain::DomainName;

    use super::*;

    fn day(number: i64) -> Timestamp {
        Timestamp::from_second(number * 86_400).unwrap()
    }

    #[test]
    fn a_name_that_keeps_failing_is_tried_at_most_four_times_in_any_hour() {
        let mut attempts = vec![day(0)];
        for failures in 1..50 {
            attempts.push(retry(Blame::Name, failures, *attempts.last().unwrap()));
        }
        assert!(attempts.windows(5).all(|it| it[4].duration_since(it[0]).as_mins() > 60));
        assert_eq!(attempts[49].duration_since(attempts[48]).as_hours(), 12);
    }

    #[test]
    fn failing_names_together_leave_most_orders_to_the_others() {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        let seconds = (0..3 * 3600).map(|second| start + Duration::from_secs(second));
        assert_eq!(seconds.filter(|now| pace.take_retry(*now)).count(), 109);
    }

    #[test]
    fn an_authority_that_is_away_is_asked_ever_less_often_until_it_answers() {
        let mut now = Instant::now();
        let mut pace = Pace::new(now);
        let mut pause = |pace: &mut Pace| {
            (0..16).for_each(|_| pace.note(Some(Blame::Authority), now));
            (pace.paused_until - std::mem::replace(&mut now, pace.paused_until)).as_secs()
        };
        let pauses = Vec::from_iter((0..10).map(|_| pause(&mut pace)));
        assert_eq!(pauses, [2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
        pace.note(None, Instant::now());
        assert_eq!(pause(&mut pace), 2);
    }

    #[test]
    fn renewal_leaves_a_third_and_never_loops() {
        assert_eq!(renewal(day(0), day(90), day(0)), day(60));
        assert_eq!(renewal(day(0), day(90), day(200)), after(day(200), LONGEST_WAIT));
    }

    #[test]
    fn another_authority_or_a_clock_set_back_makes_a_name_due() {
        let state = |due_at| CertificateState {
            name: DomainName::from_stored("go.example.org"),
            authority: "one".to_owned(),
            due_at,
            failures: 0,
            error: None,
            expires_at: Some(day(90)),
        };
        assert!(is_due(None, "one", day(1)));
        assert!(!is_due(Some(&state(day(60))), "one", day(59)));
        assert!(is_due(Some(&state(day(60))), "one", day(60)));
        assert!(is_due(Some(&state(day(60))), "other", day(1)));
        assert!(is_due(Some(&state(day(4000))), "one", day(1)));
    }
}
