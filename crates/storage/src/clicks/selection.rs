//! Statistics over many of an account's links.
//!
//! They come from the rollup. Only the links that it does not hold yet are read one by one, and those
//! of a tag, which any link may gain or lose at any time.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use diesel::prelude::*;
use diesel::sql_types::BigInt;
use shorthop_domain::{Cause, Day, DomainName, Tag};

use super::breakdown::{ClickBreakdown, Figures};
use super::rollup;
use super::rollup::blocks::{BlockSums, block_of};
use super::sums::{self, ANY_DAY, Facet, SumRow};
use crate::database::{Connection, LIST_LENGTH, Sql};
use crate::error::Result;
use crate::links::on_domain;
use crate::schema::{count, holds};
use crate::{AccountId, LinkId, LinkQuery, LinkRecord, Position, Store};

/// Some of an account's links, deleted ones too, over some days.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct ClickSelection {
    pub account: AccountId,
    pub tag: Option<Tag>,
    /// Only those on one domain, where the inner `None` is the instance's own.
    pub domain: Option<Option<DomainName>>,
    /// `None` is all time, with the clicks whose day is not known.
    pub days: Option<RangeInclusive<Day>>,
}

/// Links with their clicks.
type Clicked = Vec<(i64, u64)>;

impl ClickSelection {
    /// The statistics, in which `most` referrers at least are named, and the `most` busiest links.
    /// The totals are read only for all time.
    pub async fn breakdown(
        self,
        store: &Store,
        most: usize,
    ) -> Result<(ClickBreakdown, Vec<(LinkId, u64)>)> {
        let read = store.database.snapshot(move |db| Box::pin(self.read(db, most)));
        let (breakdown, busiest) = read.await?;
        Ok((breakdown, busiest.into_iter().map(|(id, clicks)| (LinkId(id), clicks)).collect()))
    }

    /// Up to 1,000 links after the position `after`, newest first, each with its clicks, and where
    /// to go on from. A deleted link is among them only if it has some.
    pub async fn page(
        self,
        store: &Store,
        after: Option<Position>,
    ) -> Result<(Vec<(LinkRecord, u64)>, Option<Position>)> {
        let (account, tag, domain) = (Some(self.account), self.tag.clone(), self.domain.clone());
        let query = LinkQuery { account, tag, domain, ..LinkQuery::default() };
        let found = query.run(store, after, LIST_LENGTH as u32).await?;
        let next = found.get(LIST_LENGTH - 1).map(|(position, _)| *position);
        let links = Vec::from_iter(found.into_iter().map(|(_, link)| link));
        let read = store.database.snapshot(move |db| {
            Box::pin(async move {
                let clicks: HashMap<i64, u64> = match self.days {
                    None => links.iter().map(|link| (link.id.0, link.clicks)).collect(),
                    Some(_) => {
                        let ids = Vec::from_iter(links.iter().rev().map(|link| link.id.0));
                        let through = rollup::through(db).await?;
                        self.clicks_of(db, &ids, through).await?.into_iter().collect()
                    }
                };
                let deleted = deleted_among(db, &links).await?;
                let rows = links.into_iter().filter_map(|link| {
                    let clicks = clicks.get(&link.id.0).copied().unwrap_or(0);
                    (clicks > 0 || !deleted.contains(&link.id.0)).then_some((link, clicks))
                });
                Ok(rows.collect())
            })
        });
        Ok((read.await?, next))
    }

    async fn read(self, db: &mut Connection, most: usize) -> Result<(ClickBreakdown, Clicked)> {
        let (through, days) = (rollup::through(db).await?, self.day_numbers());
        let (mut figures, mut busiest) = (Figures::default(), Clicked::new());
        let mut after = if self.tag.is_none() { through } else { 0 };
        if after > 0 {
            // One more for `other`. With links still to add, any referrer may yet be the busiest.
            let referrers = if through == i64::MAX { most as i64 + 1 } else { i64::MAX };
            for facet in Facet::ALL {
                let limit = if facet == Facet::Referrer { referrers } else { i64::MAX };
                figures.add(facet, db.load(self.rolled_up(facet, limit)).await?);
            }
        }
        if after > 0 && self.days.is_some() {
            for block in BlockSums::blocks(db, self.account.0).await? {
                let sums = BlockSums::read(db, self.owner(), block, &days).await?;
                keep_busiest(&mut busiest, sums.clicked(), most);
            }
        }
        while after < i64::MAX {
            let mut sql = self.select(db, "", "", after);
            sql.push(" ORDER BY 1 LIMIT ").integer(LIST_LENGTH as i64);
            let links: Vec<i64> = db.load(sql.giving::<BigInt>()).await?;
            figures.add_links(db, &links, &days).await?;
            if self.days.is_some() {
                keep_busiest(&mut busiest, self.clicks_of(db, &links, through).await?, most);
            }
            after = links.get(LIST_LENGTH - 1).copied().unwrap_or(i64::MAX);
        }
        if self.days.is_some() {
            return Ok((figures.finish((0, 0)), busiest));
        }
        let (totals, busiest) = self.ever(db, most).await?;
        Ok((figures.finish(totals), busiest))
    }

    /// The totals of people and of bots, and the busiest links.
    async fn ever(&self, db: &mut Connection, most: usize) -> Result<((i64, i64), Clicked)> {
        let with_totals = |db: &Connection| {
            let join = (", c.clicks, c.bots", " CROSS JOIN click_totals c");
            let mut sql = self.select(db, join.0, join.1, 0);
            sql.push(" AND c.link_id = l.id");
            sql
        };
        let (mut sums, mut top) = (Sql::default(), with_totals(db));
        sums.push("SELECT CAST(coalesce(sum(clicks), 0) AS BIGINT), ");
        sums.push("CAST(coalesce(sum(bots), 0) AS BIGINT) FROM (");
        sums.append(with_totals(db)).push(") AS links");
        top.push(" AND c.clicks > 0 ORDER BY 2 DESC, 1 LIMIT ").integer(most as i64);
        let totals = db.first(sums.giving::<(BigInt, BigInt)>()).await?.unwrap_or_default();
        let top: Vec<(i64, i64, i64)> = db.load(top.giving::<(BigInt, BigInt, BigInt)>()).await?;
        Ok((totals, top.into_iter().map(|(link, clicks, _)| (link, count(clicks))).collect()))
    }

    /// The clicks of `links`, which are in order, in the selected days.
    async fn clicks_of(&self, db: &mut Connection, links: &[i64], through: i64) -> Result<Clicked> {
        let (days, mut clicked) = (self.day_numbers(), Clicked::new());
        let (held, later) = links.split_at(links.partition_point(|link| *link <= through));
        for links in held.chunk_by(|a, b| block_of(*a) == block_of(*b)) {
            let sums = BlockSums::read(db, self.owner(), block_of(links[0]), &days).await?;
            clicked.extend(links.iter().map(|&link| (link, sums.of(link))));
        }
        if !later.is_empty() {
            let sums = sums::by_link(db, later, &days, ANY_DAY).await?;
            clicked.extend(sums.into_iter().map(|(_, link, clicks)| (link, count(clicks))));
        }
        Ok(clicked)
    }

    /// The `limit` largest sums of a facet in the rollup.
    fn rolled_up(&self, facet: Facet, limit: i64) -> Sql<SumRow> {
        let ((account, domain), mut sql) = (self.owner(), Sql::default());
        let day = Figures::day_column(facet);
        sql.push("SELECT ").push(day).push(", key, CAST(sum(clicks) AS BIGINT)");
        sql.push(" FROM account_clicks WHERE account_id = ").integer(account);
        sql.push(" AND facet = ").text(facet.name()).push(" AND day ").between(&self.day_numbers());
        if let Some(domain) = domain {
            sql.push(" AND domain = ").text(domain);
        }
        sql.push(if day == ANY_DAY { " GROUP BY 2" } else { " GROUP BY 1, 2" });
        sql.push(" ORDER BY 3 DESC, 2 LIMIT ").integer(limit);
        sql.giving()
    }

    /// Selects the id of each of the links `l` after `after`, and `columns` of a further `table`.
    fn select(
        &self,
        db: &Connection,
        columns: &'static str,
        table: &'static str,
        after: i64,
    ) -> Sql {
        let mut sql = Sql::default();
        if let Some(tag) = &self.tag {
            sql.push("SELECT t.link_id").push(columns).push(" FROM link_tags t CROSS JOIN links l");
            sql.push(table).push(" WHERE l.id = t.link_id AND t.link_id > ").integer(after);
            sql.push(" AND t.tag_id = (SELECT id FROM tags WHERE account_id = ");
            sql.integer(self.account.0).push(" AND key = ").text(tag.key()).push(")");
        } else {
            sql.push("SELECT l.id").push(columns).push(" FROM links l").push(table);
            sql.push(" WHERE l.account_id = ").integer(self.account.0);
            sql.push(" AND l.id > ").integer(after);
        }
        on_domain(&mut sql, self.domain.as_ref(), db.dialect("instr", "strpos"));
        sql
    }

    /// The account and the domain, as the rollup has them.
    fn owner(&self) -> (i64, Option<&str>) {
        let domain = self.domain.as_ref().map(|it| it.as_ref().map_or("", DomainName::as_str));
        (self.account.0, domain)
    }

    fn day_numbers(&self) -> RangeInclusive<i64> {
        self.days.as_ref().map_or(i64::MIN..=i64::MAX, |days| days.start().0..=days.end().0)
    }
}

/// Leaves the `most` busiest of both in order. Of equals, the older comes first.
fn keep_busiest(busiest: &mut Clicked, more: impl IntoIterator<Item = (i64, u64)>, most: usize) {
    let least = busiest.get(most.saturating_sub(1)).map_or(1, |(_, clicks)| *clicks);
    busiest.extend(more.into_iter().filter(|(_, clicks)| *clicks >= least));
    busiest.sort_unstable_by_key(|&(link, clicks)| (Reverse(clicks), link));
    busiest.truncate(most);
}

async fn deleted_among(db: &mut Connection, links: &[LinkRecord]) -> Result<HashSet<i64>> {
    let held = Vec::from_iter(links.iter().filter(|link| link.held).map(|link| link.id.0));
    let deleted = holds::link_id.eq_any(held).and(holds::cause.eq(Cause::Owner.as_str()));
    Ok(db.load(holds::table.filter(deleted).select(holds::link_id)).await?.into_iter().collect())
}
