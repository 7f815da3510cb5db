//! Erasing all of a link but its code, and keeping it erased.

use diesel::prelude::*;
use shorthop_domain::{Cause, Code};

use super::{LinkId, LinkRecord, load};
use crate::changes::advance;
use crate::clicks::rollup;
use crate::database::{Connection, Sql};
use crate::editor::{Author, Editor};
use crate::error::Result;
use crate::hosts::{host_key, key_range};
use crate::schema::{counters, holds, links};
use crate::tags::{self, Tagging};
use crate::{Hold, Store, reports, webhooks};

/// The tables in which nothing of an erased link stays.
const ATTACHED: [&str; 6] =
    ["events", "reports", "click_details", "click_software", "link_hosts", "chain_checks"];

const MOST_OTHERS: i64 = 100;

impl Editor<'_> {
    /// Erases a link, and the last day's counts for those of its `domains` that no other link leads
    /// to. `false` if that had been done.
    pub async fn erase(&self, link: LinkId, domains: Vec<String>) -> Result<bool> {
        let erased =
            self.write(move |db, author| Box::pin(erase(db, author, link, domains))).await?;
        // Records that were stored before still name its referrers.
        self.store.fold_clicks().await?;
        Ok(erased)
    }
}

impl LinkRecord {
    /// The [names](Code::name) of up to 100 other links to the same URL, which is on `host`.
    #[doc(hidden)]
    pub async fn others_to_same_url(&self, store: &Store, host: &str) -> Result<Vec<String>> {
        let query = links::table
            .filter(links::host_key.eq(host_key(host)).and(links::url.eq(self.url.clone())))
            .filter(links::id.ne(self.id.0))
            .order(links::id)
            .limit(MOST_OTHERS)
            .select((links::code_key, links::code));
        let read = store.database.snapshot(move |db| {
            Box::pin(async move {
                db.take_as_long_as_needed().await?;
                db.load(query).await
            })
        });
        let rows: Vec<(String, String)> = read.await?;
        let code = |(key, code): &(String, String)| {
            Code::from_stored(Code::domain_in_key(key).as_ref(), code)
        };
        Ok(rows.iter().map(|row| code(row).name()).collect())
    }
}

/// The erased links from `first` to `last`, in order.
pub(crate) async fn erased_between(
    db: &mut Connection,
    first: LinkId,
    last: LinkId,
) -> Result<Vec<LinkId>> {
    let query = holds::table
        .filter(holds::cause.eq(Cause::Erasure.as_str()).and(holds::subject.eq("")))
        .filter(holds::link_id.between(first.0, last.0))
        .order(holds::link_id)
        .select(holds::link_id);
    Ok(db.load(query).await?.into_iter().map(LinkId).collect())
}

pub(crate) async fn is_erased(db: &mut Connection, link: LinkId) -> Result<bool> {
    Ok(!erased_between(db, link, link).await?.is_empty())
}

async fn erase(
    db: &mut Connection,
    author: &Author,
    id: LinkId,
    domains: Vec<String>,
) -> Result<bool> {
    let Some(mut link) = load(db, vec![id.0]).await?.remove(&id.0) else { return Ok(false) };
    if is_erased(db, id).await? {
        return Ok(false);
    }
    // Whoever folds clicks, adds a report or appends clicks looks for an erasure under these locks.
    rollup::lock(db).await?;
    advance(db, "report_day", 0).await?;
    db.script(db.dialect("", "LOCK TABLE click_writers IN SHARE MODE")).await?;

    let newest = reports::newest_id(db).await?;
    let mark = counters::table.find("erased_report").filter(counters::value.lt(newest));
    db.execute(diesel::update(mark).set(counters::value.eq(newest))).await?;
    rollup::remove_links(db, &[id.0]).await?;
    for table in ATTACHED {
        let mut delete = Sql::default();
        delete.push("DELETE FROM ").push(table).push(" WHERE link_id = ").integer(id.0);
        db.execute(delete).await?;
    }
    tags::replace(db, vec![Tagging { link: id.0, account: None, tags: &mut [] }]).await?;
    link.row.erase();
    let owner = link.row.account_id;
    db.execute(diesel::update(links::table.find(id.0)).set(link.row)).await?;
    for domain in domains {
        forget_if_unused(db, domain).await?;
    }

    // Its owner's deletion holds no text, and keeps it out of their list.
    let others = holds::link_id.eq(id.0).and(holds::cause.ne(Cause::Owner.as_str()));
    db.execute(diesel::delete(holds::table.filter(others))).await?;
    webhooks::forget_link(db, id, owner).await?;
    crate::holds::add_missing(db, author, vec![Hold::new(id, Cause::Erasure, "")]).await?;
    Ok(true)
}

async fn forget_if_unused(db: &mut Connection, domain: String) -> Result<()> {
    let (first, end) = key_range(&domain);
    let others = links::table.filter(links::host_key.ge(first).and(links::host_key.lt(end)));
    if db.first::<_, i64>(others.order(links::host_key).select(links::id).limit(1)).await?.is_none()
    {
        let mut delete = Sql::default();
        delete.push("DELETE FROM domain_hours WHERE hour IN (SELECT hour FROM link_hours)");
        delete.push(" AND domain = ").text(domain);
        db.execute(delete).await?;
    }
    Ok(())
}
