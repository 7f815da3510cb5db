//! Counting the clicks on a capped link before their visitors are answered.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use diesel::prelude::*;

use super::apply::ADD_TOTALS;
use super::rollup;
use crate::database::{Connection, Value};
use crate::error::Result;
use crate::schema::{click_totals, count, links};
use crate::{Identity, LinkId, Store};

/// One visit to a link that has a cap.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct CapClaim {
    pub link: LinkId,
    pub identity: Identity,
    pub cap: u32,
    /// Any other visit only asks how many there have been.
    pub is_click: bool,
}

impl CapClaim {
    /// Adds to its link's total each click that fits under the cap. Gives the total that each of up
    /// to 1,000 claims found, or `None` if its id is no longer that link's.
    pub async fn settle(
        store: &Store,
        claims: Vec<Self>,
        begin_by: Instant,
    ) -> Result<Vec<Option<u64>>> {
        if !claims.iter().any(|claim| claim.is_click) {
            return store.database.read(move |db| Box::pin(admit(db, claims))).await;
        }
        let write = store.database.write_by(begin_by, move |db| {
            Box::pin(async move {
                rollup::lock(db).await?;
                admit(db, claims).await
            })
        });
        write.await
    }
}

async fn admit(db: &mut Connection, claims: Vec<CapClaim>) -> Result<Vec<Option<u64>>> {
    let mut ids = Vec::from_iter(claims.iter().map(|claim| claim.link.0));
    ids.sort_unstable();
    ids.dedup();
    let columns = (links::id, links::code_key, links::created_at, click_totals::clicks.nullable());
    let query = links::table.left_join(click_totals::table).filter(links::id.eq_any(ids));
    let rows: Vec<(i64, String, i64, Option<i64>)> = db.load(query.select(columns)).await?;
    let totals = rows.into_iter().map(|(id, key, created_at, clicks)| {
        ((LinkId(id), Identity::of(&key, created_at)), clicks.map_or(0, count))
    });
    let (mut totals, mut added) = (HashMap::<_, _>::from_iter(totals), BTreeMap::new());
    let found = Vec::from_iter(claims.iter().map(|claim| {
        let total = totals.get_mut(&(claim.link, claim.identity))?;
        let before = *total;
        if claim.is_click && before < claim.cap.into() {
            *total += 1;
            *added.entry(claim.link.0).or_insert(0) += 1;
        }
        Some(before)
    }));
    let added = Vec::from_iter(added);
    ADD_TOTALS.run(db, &added, |&(link, clicks)| [link, clicks, 0].map(Value::from)).await?;
    Ok(found)
}
