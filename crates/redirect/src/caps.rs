//! Asking the database whether a capped link has a click left.
//!
//! One task settles all the visits that are waiting in one transaction, so a busy link costs a
//! commit for each few hundred visitors and not for each one.

use std::time::{Duration, Instant};

use shorthop_shares::{Holder, Shares};
use shorthop_storage::{CapClaim, Error, Store};
use tokio::sync::{mpsc, oneshot};

/// Well under the server's bound on requests, so that these never crowd out other links.
const MAX_WAITING: usize = 2048;
const CLAIMS_PER_COMMIT: usize = 1000;

/// For a transaction to begin. One that has begun is waited for, since it may use up a click.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

struct Waiting {
    claim: CapClaim,
    deadline: Instant,
    reply: oneshot::Sender<Result<u64, Error>>,
}

#[derive(Debug)]
pub(crate) struct Caps {
    queue: mpsc::Sender<Waiting>,
    places: Shares,
}

impl Caps {
    /// The task ends when this is dropped.
    pub(crate) fn start(store: Store) -> Self {
        let (sender, mut queue) = mpsc::channel(MAX_WAITING);
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while queue.recv_many(&mut waiting, CLAIMS_PER_COMMIT).await > 0 {
                settle(&store, std::mem::take(&mut waiting)).await;
            }
        });
        Self { queue: sender, places: Shares::new(MAX_WAITING) }
    }

    /// How many clicks the link had before this visit.
    pub(crate) async fn claim(&self, holder: Holder, claim: CapClaim) -> Result<u64, Error> {
        let full = || away("too many visits to capped links are waiting");
        let _place = self.places.try_take(holder).ok_or_else(full)?;
        let ((reply, settled), deadline) = (oneshot::channel(), Instant::now() + LONGEST_WAIT);
        self.queue.try_send(Waiting { claim, deadline, reply }).map_err(|_| full())?;
        settled.await.unwrap_or_else(|_| Err(away("a visit to a capped link waited too long")))
    }
}

async fn settle(store: &Store, mut waiting: Vec<Waiting>) {
    let now = Instant::now();
    waiting.retain(|it| now < it.deadline && !it.reply.is_closed());
    let Some(deadline) = waiting.first().map(|it| it.deadline) else { return };
    let claims = waiting.iter().map(|it| it.claim).collect();
    let totals = CapClaim::settle(store, claims, deadline).await;
    for (index, Waiting { reply, .. }) in waiting.into_iter().enumerate() {
        let total = totals.as_ref().map_err(Error::clone).map(|totals| totals[index]);
        let lost = || away("the database has lost a cached link");
        reply.send(total.and_then(|total| total.ok_or_else(lost))).ok();
    }
}

fn away(why: &str) -> Error {
    Error::Unavailable(why.to_owned())
}
