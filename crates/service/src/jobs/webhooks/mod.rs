//! Emptying the outbox. Each webhook with something due gets a lane, so that none waits for another's
//! receiver.

mod message;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use shorthop_expander::Courier;
use shorthop_storage::{Outbox, Recipient};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::{TICK, watched};
use crate::Shortener;
use crate::error::Result;

/// For one attempt.
const DEADLINE: Duration = Duration::from_secs(15);

const LANES: usize = 64;
/// For all webhooks whose last attempt failed, so that they leave room for those that work.
const FAILING_LANES: usize = LANES / 2;
const LANES_PER_ACCOUNT: usize = 3;
const FAILING_LANES_PER_ACCOUNT: usize = 2;

/// How many messages a lane sends side by side, and how many after a failure.
const WIDTH: i64 = 8;
const FAILING_WIDTH: i64 = 2;

/// After this a busy lane starts no more, and takes its turn again behind those that wait.
const TURN: Duration = Duration::from_secs(5);

/// How long a lane stays taken after all its attempts have failed.
const REST: Duration = Duration::from_secs(1);

struct Sender {
    shortener: Shortener,
    courier: Courier,
    /// Keeps the lanes from filling the pool, or the queue for SQLite's writer.
    queries: Semaphore,
}

pub(super) async fn run(shortener: &Shortener) {
    let (outbox, courier) = (Outbox::of(shortener.store()), shortener.0.expander.courier(DEADLINE));
    let sender =
        Arc::new(Sender { shortener: shortener.clone(), courier, queries: Semaphore::new(2) });
    let lanes = Mutex::new(Vec::<(Recipient, AbortOnDropHandle<()>)>::new());
    tokio::join!(
        watched(shortener, "calling webhooks", TICK / 2, || async {
            let mut lanes = lanes.lock().await;
            lanes.retain(|(_, task)| !task.is_finished());
            for recipient in outbox.recipients().await? {
                if has_room(lanes.iter().map(|(taken, _)| *taken), recipient) {
                    let task = tokio::spawn(Arc::clone(&sender).lane(recipient));
                    lanes.push((recipient, AbortOnDropHandle::new(task)));
                }
            }
            Ok(())
        }),
        watched(shortener, "telling webhooks of clicks", 2 * TICK, || async {
            Ok(outbox.queue_clicks().await?)
        }),
        watched(shortener, "rescheduling deliveries", 60 * TICK, || async {
            Ok(outbox.mend_times().await?)
        }),
    );
}

fn has_room(taken: impl Iterator<Item = Recipient> + Clone, next: Recipient) -> bool {
    let own = taken.clone().filter(|it| it.account == next.account);
    let is_failing = |it: &Recipient| it.is_failing;
    let may_fail = || {
        taken.clone().filter(is_failing).count() < FAILING_LANES
            && own.clone().filter(is_failing).count() < FAILING_LANES_PER_ACCOUNT
    };
    taken.clone().count() < LANES
        && own.clone().count() < LANES_PER_ACCOUNT
        && own.clone().all(|it| it.webhook != next.webhook)
        && (!next.is_failing || may_fail())
}

impl Sender {
    async fn lane(self: Arc<Self>, recipient: Recipient) {
        if let Err(error) = self.take_turn(recipient).await {
            // What was sent is still due, and will be sent again.
            tracing::warn!(cause = error.cause(), "cannot read or record a webhook's deliveries");
            sleep(TURN).await;
        }
    }

    async fn take_turn(&self, Recipient { webhook, account, is_failing }: Recipient) -> Result<()> {
        let (outbox, began) = (Outbox::of(self.shortener.store()), Instant::now());
        let width = if is_failing { FAILING_WIDTH } else { WIDTH };
        while let Some((subscription, due)) = self.query(outbox.due(webhook, width)).await? {
            let sent = due
                .iter()
                .map(|it| message::send(&self.shortener, &self.courier, &subscription, it));
            let attempts = join_all(sent).await;
            let (metrics, all) = (&self.shortener.0.metrics, attempts.len());
            let failed = attempts.iter().filter(|attempt| attempt.error().is_some()).count();
            metrics.webhook_attempts.inc_by(all as u64);
            metrics.failed_webhook_attempts.inc_by(failed as u64);

            let recorded = outbox.record(webhook, due.into_iter().zip(attempts).collect());
            if let Some(why) = self.query(recorded).await? {
                let (account, webhook) = (account.0, subscription.id());
                tracing::info!(account, webhook, %why, "switched a webhook off");
            }
            if failed == all {
                sleep(REST).await;
            }
            // The kind of lane that it needs may have changed.
            if failed == all || is_failing || began.elapsed() > TURN {
                break;
            }
        }
        Ok(())
    }

    async fn query<T>(&self, query: impl Future<Output = T>) -> T {
        let _permit = self.queries.acquire().await;
        query.await
    }
}

#[cfg(test)]
mod tests {
    use shorthop_storage::AccountId;

    use super::*;

    /// The webhooks that get a lane, when accounts with five each ask in this order.
    fn admitted(accounts: impl Iterator<Item = (i64, bool)>) -> Vec<Recipient> {
        let mut taken = Vec::new();
        for (account, is_failing) in accounts {
            for webhook in [0, 0, 1, 2, 3, 4].map(|number| 10 * account + number) {
                let next = Recipient { webhook, account: AccountId(account), is_failing };
                if has_room(taken.iter().copied(), next) {
                    taken.push(next);
                }
            }
        }
        taken
    }

    #[test]
    fn no_number_of_dead_receivers_takes_the_lane_of_a_living_one() {
        let taken = admitted((0..1000).map(|account| (account, account < 999)));
        let living = Vec::from_iter(taken.iter().filter(|it| !it.is_failing).map(|it| it.webhook));
        assert_eq!((taken.len(), living), (FAILING_LANES + 3, vec![9990, 9991, 9992]));
        assert_eq!(admitted([(1, true)].into_iter()).len(), 2);
        assert_eq!(admitted((0..1000).map(|account| (account, false))).len(), LANES);
    }
}
