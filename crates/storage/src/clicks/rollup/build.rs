//! Making the rollup from the stored detail, after an upgrade or after an older node has folded.

use diesel::prelude::*;

use super::{add_stored, by_owner, lock, one_step, state};
use crate::Store;
use crate::database::{Connection, LIST_LENGTH};
use crate::dump::Loader;
use crate::error::Result;
use crate::schema::{account_clicks, account_links, count, counters, link_ranks};

/// What `rollup_through` is while a void rollup is deleted, and once it holds every link.
const CLEARING: i64 = -1;
const COMPLETE: i64 = i64::MAX;

/// A store's rollup.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Rollup<'a>(&'a Store);

impl<'a> Rollup<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// Adds the links that it lacks, in short transactions. While an older node is still folding
    /// that would be in vain, so it gives up. Says whether the rollup is complete.
    pub async fn complete(self) -> Result<bool> {
        let [folds, seen, through] = self.0.database.read(|db| Box::pin(state(db))).await?;
        let (mut loader, mut next) = (Loader::new(self.0), Some(through).filter(|_| folds == seen));
        while next != Some(COMPLETE) {
            next = loader.run(true, |db| Box::pin(step(db))).await?;
            if next.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// How far the rollup reaches now; `None` if it has turned out void.
async fn step(db: &mut Connection) -> Result<Option<i64>> {
    lock(db).await?;
    let [folds, seen, through] = state(db).await?;
    let next = match through {
        _ if folds != seen => None,
        CLEARING => Some(if clear_one_account(db).await? { CLEARING } else { 0 }),
        _ => Some(add_next_links(db, through).await?),
    };
    for (name, value) in [("rollup_folds", folds), ("rollup_through", next.unwrap_or(CLEARING))] {
        db.execute(diesel::update(counters::table.find(name)).set(counters::value.eq(value)))
            .await?;
    }
    Ok(next)
}

/// `false` if nothing was left.
async fn clear_one_account(db: &mut Connection) -> Result<bool> {
    let of_clicks = account_clicks::table.select(account_clicks::account_id).limit(1);
    let of_links = account_links::table.select(account_links::account_id).limit(1);
    let account: Option<i64> = db.first(of_clicks).await?.or(db.first(of_links).await?);
    let Some(account) = account else { return Ok(false) };
    let clicks = account_clicks::table.filter(account_clicks::account_id.eq(account));
    let links = account_links::table.filter(account_links::account_id.eq(account));
    db.execute(diesel::delete(clicks)).await?;
    db.execute(diesel::delete(links)).await.map(|_| true)
}

async fn add_next_links(db: &mut Connection, through: i64) -> Result<i64> {
    let later = link_ranks::table.filter(link_ranks::link_id.gt(through));
    let query = later.order(link_ranks::link_id).limit(LIST_LENGTH as i64);
    let rows = db.load::<_, (i64, i64)>(query.select((link_ranks::link_id, link_ranks::clicks)));
    let mut links =
        one_step(&mut rows.await?.into_iter().map(|(link, clicks)| (link, count(clicks))));
    let owners = by_owner(db, &links).await?;
    add_stored(db, owners, 1).await?;
    Ok(links.pop().unwrap_or(COMPLETE))
}
