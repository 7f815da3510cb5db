//! Creating links. Concurrent requests queue up and share one commit.

mod batch;
pub(crate) mod insert;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use shorthop_domain::{
    Code, Destination, DomainName, DomainOf, LinkLabels, LinkOptions, Quota, Sender,
};
use tokio::sync::{mpsc, oneshot};

use crate::database::{Address, Database, WRITE_WAIT};
use crate::error::{Error, Result};
use crate::schema::time;
use crate::{AccountRecord, LinkRecord, Store};

const QUEUE_LENGTH: usize = 2048;
const REQUESTS_PER_COMMIT: usize = 128;

/// How long a failed batch may spend, in all, on finding out which request was to blame.
const BLAME_TIME: Duration = Duration::from_secs(5);

/// A link that someone wants.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draft {
    /// Where it leads.
    pub destination: Destination,
    /// Whether a feed lists the destination. The operator's rules are read with the write.
    pub listed: bool,
    /// Its custom ending.
    pub alias: Option<Code>,
    /// When it stops redirecting.
    pub expires_at: Option<Timestamp>,
    /// All its options. `expires_at` above, if it is set, overrides the one in here.
    #[doc(hidden)]
    pub options: LinkOptions,
    #[doc(hidden)]
    pub labels: LinkLabels,
    /// Its branded domain, which is also that of its alias. If there is no such domain, it is
    /// withheld.
    #[doc(hidden)]
    pub domain: Option<DomainName>,
}

/// One caller's drafts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Creation {
    /// The links wanted.
    pub drafts: Vec<Draft>,
    /// Who will own them.
    pub account: Option<Arc<AccountRecord>>,
    /// What it costs the account.
    pub charge: Charge,
    /// Who is asking, if they have no key.
    #[doc(hidden)]
    pub sender: Option<Sender>,
    #[doc(hidden)]
    pub domain_of: DomainOf,
    /// Whether new links become [`Arrivals`](crate::Arrivals).
    #[doc(hidden)]
    pub is_watched: bool,
}

/// What a [`Creation`] may spend.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Charge {
    /// Nothing is counted.
    Free,
    /// Each new link takes one of the account's quota.
    PerNewLink(Quota),
    /// So many are taken whatever comes of the drafts. If they are not left, all are withheld.
    Fixed(Quota, u32),
    /// The caller has no allowance left, and only gets links that exist already.
    Exhausted,
}

/// What became of a [`Draft`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It is a new link, and on disk.
    Created(LinkRecord),
    /// The same caller has this very link already.
    Existing(LinkRecord),
    /// Its alias belongs to a different link.
    AliasTaken,
    /// Its destination is listed or blocked.
    Unsafe,
    /// It would be new, and there is no allowance for that.
    Withheld,
}

impl Draft {
    /// A link with a random code and no expiry.
    pub fn new(destination: Destination, listed: bool) -> Self {
        let (options, labels) = Default::default();
        Self { destination, listed, alias: None, expires_at: None, options, labels, domain: None }
    }

    /// Its options, with the expiry to the millisecond that is stored.
    fn all_options(&self) -> LinkOptions {
        let expiry = self.expires_at.or(self.options.expires_at);
        self.options.clone().expiring(expiry.map(|at| time(at.as_millisecond())))
    }
}

impl Creation {
    /// Drafts for `account`, or for nobody in particular.
    pub fn new(drafts: Vec<Draft>, account: Option<Arc<AccountRecord>>, charge: Charge) -> Self {
        Self {
            drafts,
            account,
            charge,
            sender: None,
            domain_of: |host| Some(host),
            is_watched: false,
        }
    }
}

impl Store {
    /// Creates the links that do not exist yet, and gives an outcome for each draft, in order.
    pub async fn create(&self, creation: Creation) -> Result<Vec<Outcome>> {
        let (reply, outcomes) = oneshot::channel();
        let deadline = Instant::now() + WRITE_WAIT;
        let request = Arc::new(Request { creation, now: self.now(), deadline });
        self.creates.0.try_send((request, reply)).map_err(|_| Error::Overloaded)?;
        outcomes.await.map_err(Error::unavailable)?
    }
}

struct Request {
    creation: Creation,
    now: Timestamp,
    /// When it fails, unless its transaction has begun.
    deadline: Instant,
}

type Waiting = (Arc<Request>, oneshot::Sender<Result<Vec<Outcome>>>);

#[derive(Clone)]
pub(crate) struct CreateQueue(mpsc::Sender<Waiting>);

impl CreateQueue {
    /// The task ends with the last [`Store`].
    pub(crate) fn start(database: Database) -> Self {
        let (sender, mut queue) = mpsc::channel(QUEUE_LENGTH);
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while queue.recv_many(&mut waiting, REQUESTS_PER_COMMIT).await > 0 {
                serve(&database, std::mem::take(&mut waiting)).await;
            }
        });
        Self(sender)
    }
}

async fn serve(database: &Database, mut waiting: Vec<Waiting>) {
    let mut cause = Error::unavailable("the writes before this one took too long");
    loop {
        let began = Instant::now();
        for (_, reply) in waiting.extract_if(.., |(request, _)| request.deadline <= began) {
            reply.send(Err(cause.clone())).ok();
        }
        let Some(deadline) = waiting.iter().map(|(request, _)| request.deadline).min() else {
            return;
        };
        let requests = waiting.iter().map(|(request, _)| Arc::clone(request)).collect();
        let is_sqlite = matches!(database.address(), Address::Sqlite(_));
        match commit(database, requests, deadline).await {
            Ok(all) => {
                for ((_, reply), outcomes) in waiting.into_iter().zip(all) {
                    reply.send(Ok(outcomes)).ok();
                }
                return;
            }
            // The file stayed locked. Those who came later have time left to wait for it.
            Err(error @ Error::Unavailable(_)) if is_sqlite && deadline <= Instant::now() => {
                cause = error;
            }
            Err(error) => return retry_each(database, waiting, error, began).await,
        }
    }
}

/// One bad row, or a deadlock with another node, must not fail its neighbours.
async fn retry_each(database: &Database, waiting: Vec<Waiting>, error: Error, began: Instant) {
    for (request, reply) in waiting {
        let result = if matches!(error, Error::Query(_)) && began.elapsed() < BLAME_TIME {
            let deadline = request.deadline;
            commit(database, vec![request], deadline).await.map(|all| all.concat())
        } else {
            Err(error.clone())
        };
        reply.send(result).ok();
    }
}

async fn commit(
    database: &Database,
    requests: Vec<Arc<Request>>,
    deadline: Instant,
) -> Result<Vec<Vec<Outcome>>> {
    let written = database
        .write_by(deadline, move |db| Box::pin(async move { batch::create(db, &requests).await }));
    written.await
}
