//! Which links have which tags.

use std::collections::{BTreeMap, HashMap};

use diesel::backend::Backend;
use diesel::dsl::{exists, not};
use diesel::expression::{ValidGrouping, is_aggregate};
use diesel::prelude::*;
use diesel::query_builder::{AstPass, QueryFragment, QueryId};
use diesel::sql_types::{Nullable, Text};
use shorthop_domain::Tag;

use super::{lock, set_of};
use crate::database::{Connection, Insert, LIST_LENGTH, Value, one_of};
use crate::error::Result;
use crate::schema::{link_tags, tags};

/// The tags that one link is to have.
pub(crate) struct Tagging<'a> {
    pub(crate) link: i64,
    pub(crate) account: Option<i64>,
    pub(crate) tags: &'a mut [Tag],
}

/// Gives tags to links that have none. Each takes on the spelling that its account has for it.
pub(crate) async fn attach(db: &mut Connection, links: Vec<Tagging<'_>>) -> Result<()> {
    let mut by_account = BTreeMap::<i64, Vec<_>>::new();
    for link in links.into_iter().filter(|link| !link.tags.is_empty()) {
        let uses =
            (0..).zip(link.tags).map(|(position, tag)| (link.link, position, tag.key(), tag));
        by_account.entry(set_of(link.account)).or_default().extend(uses);
    }
    if by_account.is_empty() {
        return Ok(());
    }
    lock(db).await?;
    for (account, uses) in by_account {
        // In reverse, so that the first spelling is the one left in the map.
        let wanted = uses.iter().rev().map(|(_, _, key, tag)| (key.as_str(), tag.as_str()));
        let stored = find_or_add(db, account, wanted.collect()).await?;
        let mut rows = Vec::with_capacity(uses.len());
        for (link, position, key, tag) in uses {
            let (id, name) = &stored[&key];
            *tag = Tag::from_stored(name);
            rows.push([*id, link, position]);
        }
        let insert = Insert { into: "link_tags (tag_id, link_id, position)", then: "" };
        insert.run(db, &rows, |row| row.map(Value::from)).await?;
    }
    Ok(())
}

/// Gives links these tags in place of their own, and forgets those that no link has any more.
pub(crate) async fn replace(db: &mut Connection, links: Vec<Tagging<'_>>) -> Result<()> {
    lock(db).await?;
    let ids: Vec<i64> = links.iter().map(|link| link.link).collect();
    let rows = link_tags::table.filter(link_tags::link_id.eq_any(ids));
    let former: Vec<i64> = db.load(rows.clone().select(link_tags::tag_id).distinct()).await?;
    db.execute(diesel::delete(rows)).await?;
    attach(db, links).await?;
    for chunk in former.chunks(LIST_LENGTH) {
        let uses =
            link_tags::table.filter(link_tags::tag_id.eq(tags::id)).select(link_tags::tag_id);
        let unused = tags::table.filter(tags::id.eq_any(chunk)).filter(not(exists(uses)));
        db.execute(diesel::delete(unused)).await?;
    }
    Ok(())
}

/// The id and the stored name for each key of `wanted`, which gives the name for a new one.
async fn find_or_add(
    db: &mut Connection,
    account: i64,
    mut wanted: HashMap<&str, &str>,
) -> Result<HashMap<String, (i64, String)>> {
    let keys: Vec<String> = wanted.keys().map(ToString::to_string).collect();
    let query = tags::table.filter(tags::account_id.eq(account)).filter(one_of(tags::key, &keys));
    let rows = db.load(query.select((tags::key, (tags::id, tags::name)))).await?;
    let mut stored: HashMap<String, (i64, String)> = rows.into_iter().collect();

    wanted.retain(|key, _| !stored.contains_key(*key));
    let new: Vec<(&str, &str)> = wanted.iter().map(|(key, name)| (*key, *name)).collect();
    let insert = Insert { into: "tags (account_id, key, name)", then: "RETURNING id, key" };
    let added =
        insert.returning(db, &new, |&(key, name)| [account.into(), key.into(), name.into()]);
    for (id, key) in added.await? {
        let name = wanted[key.as_str()].to_owned();
        stored.insert(key, (id, name));
    }
    Ok(stored)
}

/// In a query of the links: the names of each one's tags, a line each. diesel's own SQL literal
/// would keep the statement from staying prepared.
#[derive(Clone, Copy, QueryId)]
pub(crate) struct Names;

impl Names {
    pub(crate) fn read(lines: Option<&str>) -> Vec<Tag> {
        lines.into_iter().flat_map(str::lines).map(Tag::from_stored).collect()
    }
}

impl<DB: Backend> QueryFragment<DB> for Names {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        out.push_sql(
            "(SELECT string_agg((SELECT name FROM tags WHERE tags.id = tag_id), '\n' \
                ORDER BY position, tag_id) FROM link_tags WHERE link_tags.link_id = links.id)",
        );
        Ok(())
    }
}

impl Expression for Names {
    type SqlType = Nullable<Text>;
}

impl<G> ValidGrouping<G> for Names {
    type IsAggregate = is_aggregate::No;
}

impl<T> AppearsOnTable<T> for Names {}

impl<T> SelectableExpression<T> for Names {}
