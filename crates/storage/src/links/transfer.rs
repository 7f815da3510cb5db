//! Giving links to an account.

use diesel::prelude::*;
use shorthop_domain::Action;

use super::{LinkId, load};
use crate::clicks::rollup;
use crate::database::{Connection, Insert, Value};
use crate::editor::{Author, Editor, Event};
use crate::error::Result;
use crate::schema::{link_ranks, links};
use crate::tags::{self, Names, Tagging};
use crate::{AccountRecord, accounts};

const LINKS_PER_STEP: usize = 500;

impl Editor<'_> {
    /// Makes these links the account's, with their labels, and says how many were not yet.
    pub async fn transfer(&self, links: &[LinkId], to: &AccountRecord) -> Result<u64> {
        let mut moved = 0;
        for chunk in links.chunks(LINKS_PER_STEP) {
            let found = self.store.links(chunk).await?;
            let mut left = found.iter().map(|link| (link.id.0, link.clicks));
            loop {
                let (ids, to) = (rollup::one_step(&mut left), to.clone());
                if ids.is_empty() {
                    break;
                }
                moved +=
                    self.write(move |db, author| Box::pin(transfer(db, author, ids, to))).await?;
            }
        }
        Ok(moved)
    }
}

async fn transfer(
    db: &mut Connection,
    author: &Author,
    ids: Vec<i64>,
    to: AccountRecord,
) -> Result<u64> {
    // A fold would otherwise add clicks to a link that has no rank yet.
    rollup::lock(db).await?;
    tags::lock(db).await?;
    let account = Some(to.id.0);
    let mut moving: Vec<_> = load(db, ids).await?.into_values().collect();
    moving.retain(|link| link.row.account_id != account);
    let ids: Vec<i64> = moving.iter().map(|link| link.id).collect();
    rollup::remove_links(db, &ids).await?;

    // The digest holds the former owner's name, and must not lead that owner here again.
    let columns = (links::account_id.eq(account), links::reuse_digest.eq(None::<Vec<u8>>));
    db.execute(diesel::update(links::table.filter(links::id.eq_any(&ids))).set(columns)).await?;

    let ranks = link_ranks::link_id.eq_any(&ids);
    db.execute(diesel::delete(link_ranks::table.filter(ranks))).await?;
    Insert { into: "link_ranks (link_id, account_id, clicks)", then: "" }
        .run(db, &moving, |link| [link.id, to.id.0, link.clicks.unwrap_or(0)].map(Value::from))
        .await?;
    rollup::add_links(db, &ids).await?;

    let mut tags: Vec<_> =
        moving.iter().map(|it| (it.id, Names::read(it.tags.as_deref()))).collect();
    let taggings = tags.iter_mut().map(|(link, tags)| Tagging { link: *link, account, tags });
    tags::replace(db, taggings.collect()).await?;

    let owners = accounts::names(db, moving.iter().filter_map(|it| it.row.account_id).collect());
    let owners = owners.await?;
    let events = moving.iter().map(|link| {
        let detail = match link.row.account_id.and_then(|id| owners.get(&id)) {
            Some(former) => format!("from {former} to {}", to.name),
            None => format!("to {}", to.name),
        };
        Event { link: LinkId(link.id), action: Action::Transferred, cause: author.cause(), detail }
    });
    author.record(db, &events.collect::<Vec<_>>()).await?;
    Ok(moving.len() as u64)
}
