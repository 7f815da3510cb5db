//! The queue of new links whose redirects are to be followed, and the hosts that were met.

use diesel::dsl::count_star;
use diesel::prelude::*;
use jiff::{SignedDuration, Timestamp};

use crate::database::{Connection, Insert};
use crate::error::Result;
use crate::hosts::{self, host_key};
use crate::schema::{chain_checks, count, links};
use crate::{LinkId, LinkRecord, Store};

/// The chain checks of a store.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct ChainChecks<'a>(&'a Store);

/// A link's place in the queue.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub due: Timestamp,
    /// Of those that are due, the lowest goes first.
    pub rank: u32,
}

impl<'a> ChainChecks<'a> {
    /// No check is put off for longer.
    pub const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(1);

    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// Up to `limit` that are due, or that a wrong clock scheduled too far ahead.
    pub async fn due(self, limit: usize) -> Result<Vec<LinkId>> {
        let now = self.0.now().as_millisecond();
        let horizon = now + 2 * Self::LONGEST_WAIT.as_millis() as i64;
        let due = chain_checks::table
            .filter(chain_checks::due_at.not_between(now + 1, horizon))
            .order((chain_checks::rank, chain_checks::due_at))
            .limit(limit as i64)
            .select(chain_checks::link_id);
        Ok(self.0.database.read(move |db| db.load(due)).await?.into_iter().map(LinkId).collect())
    }

    /// How many are waiting.
    pub async fn length(self) -> Result<u64> {
        let query = chain_checks::table.select(count_star());
        Ok(self.0.database.read(move |db| db.first(query)).await?.map_or(0, count))
    }

    /// Lets sweeps find `link` by these hosts too. `false` if it leads elsewhere by now.
    pub async fn remember(self, link: &LinkRecord, hosts: &[&str]) -> Result<bool> {
        let (id, keys) = (link.id.0, Vec::from_iter(hosts.iter().map(|host| host_key(host))));
        let unchanged = links::table.find(id).filter(links::url.eq(link.url.clone()));
        let editor = self.0.editor(None);
        let written = editor.write(move |db, _| {
            Box::pin(async move {
                if db.first::<_, i64>(unchanged.select(links::id)).await?.is_none() {
                    return Ok(false);
                }
                let rows = Vec::from_iter(keys.iter().map(|key| (id, key.as_str())));
                hosts::insert(db, &rows).await.map(|()| true)
            })
        });
        written.await
    }

    /// Takes up to 1,000 links off the queue.
    pub async fn finish(self, links: &[LinkId]) -> Result<()> {
        let ids = Vec::from_iter(links.iter().map(|link| link.0));
        let delete = diesel::delete(chain_checks::table.filter(chain_checks::link_id.eq_any(ids)));
        self.0.database.write(move |db| db.execute(delete)).await.map(drop)
    }
}

pub(crate) async fn queue(db: &mut Connection, checks: &[(LinkId, Turn)]) -> Result<()> {
    let insert =
        Insert { into: "chain_checks (link_id, due_at, rank)", then: "ON CONFLICT DO NOTHING" };
    let inserted = insert.run(db, checks, |(link, turn)| {
        [link.0.into(), turn.due.into(), i64::from(turn.rank).into()]
    });
    inserted.await.map(drop)
}
