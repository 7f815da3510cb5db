//! Branded domains. A link on one has the domain's name before its code in its key.

mod directory;

use std::collections::{BTreeSet, HashMap, HashSet};

use diesel::prelude::*;
use diesel::sql_types::{BigInt, Text};
use jiff::Timestamp;
use shorthop_domain::DomainName;

pub(crate) use self::directory::Directory;
pub use self::directory::KnownDomains;
use crate::changes::advance;
use crate::database::{Connection, Sql, one_of};
use crate::error::Result;
use crate::schema::{count, domains, links, time};
use crate::{AccountId, Store};

/// Raising it first also makes one change wait for another.
const COUNTER: &str = "domains";

/// A branded domain.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DomainRecord {
    pub name: DomainName,
    /// Who may make links there, besides admins.
    pub account: Option<AccountId>,
    /// Where `/` leads.
    pub root_url: Option<String>,
    /// Where an unknown code leads.
    pub not_found_url: Option<String>,
    pub created_at: Timestamp,
}

/// What came of removing a domain.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    Removed,
    Absent,
    HasLinks,
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Domains<'a>(&'a Store);

#[derive(Queryable, Insertable, AsChangeset)]
#[diesel(table_name = domains, primary_key(host))]
#[diesel(treat_none_as_null = true, treat_none_as_default_value = false)]
struct Row {
    host: String,
    account_id: Option<i64>,
    root_url: Option<String>,
    not_found_url: Option<String>,
    created_at: i64,
}

impl<'a> Domains<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// All of them by name, from the database.
    pub async fn all(&self) -> Result<Vec<DomainRecord>> {
        self.0.database.read(|db| Box::pin(all(db))).await
    }

    pub async fn named(&self, name: &DomainName) -> Result<Option<DomainRecord>> {
        let name = name.clone();
        self.0.database.read(|db| Box::pin(async move { named(db, name.as_str()).await })).await
    }

    /// `false` if there is one of that name.
    pub async fn add(&self, domain: DomainRecord) -> Result<bool> {
        self.0.database.write(move |db| Box::pin(add(db, domain))).await
    }

    /// Makes a domain what `decide` makes of it under the lock. `None` if there is no such domain.
    pub async fn revise<E: Send + 'static>(
        &self,
        name: &DomainName,
        decide: impl FnOnce(&mut DomainRecord) -> Result<(), E> + Send + 'static,
    ) -> Result<Option<Result<DomainRecord, E>>> {
        let name = name.to_string();
        let revised = self.0.database.write(move |db| {
            Box::pin(async move {
                advance(db, COUNTER, 1).await?;
                let Some(mut domain) = named(db, &name).await? else { return Ok(None) };
                if let Err(refusal) = decide(&mut domain) {
                    return Ok(Some(Err(refusal)));
                }
                let update = diesel::update(domains::table.find(name));
                db.execute(update.set(Row::from(domain.clone()))).await?;
                Ok(Some(Ok(domain)))
            })
        });
        revised.await
    }

    /// Removes a domain that has never had a link. Its certificate stays, in case it comes back.
    pub async fn remove(&self, name: &DomainName) -> Result<Removal> {
        let name = name.clone();
        self.0.database.write(move |db| Box::pin(remove(db, name))).await
    }

    /// How many links each of these domains has, which are at most a page's worth.
    pub async fn link_counts(&self, names: &[&DomainName]) -> Result<HashMap<String, u64>> {
        let mut sql = Sql::default();
        sql.push("SELECT host, (SELECT count(*) FROM links WHERE code_key > host || '/' ");
        sql.push("AND code_key < host || '0') FROM domains WHERE host IN (''");
        for name in names {
            sql.push(", ").text(name.as_str());
        }
        sql.push(")");
        let query = sql.giving::<(Text, BigInt)>();
        let rows: Vec<(String, i64)> = self.0.database.read(move |db| db.load(query)).await?;
        Ok(rows.into_iter().map(|(name, links)| (name, count(links))).collect())
    }
}

/// What the keys of a domain's links lie between: `0` follows `/`.
pub(crate) fn key_range(name: &DomainName) -> (String, String) {
    (format!("{name}/"), format!("{name}0"))
}

/// All of them, by name.
pub(crate) async fn all(db: &mut Connection) -> Result<Vec<DomainRecord>> {
    let rows: Vec<Row> = db.load(domains::table.order(domains::host)).await?;
    Ok(rows.into_iter().map(Into::into).collect())
}

pub(crate) async fn named(db: &mut Connection, name: &str) -> Result<Option<DomainRecord>> {
    Ok(db.first::<_, Row>(domains::table.find(name.to_owned())).await?.map(Into::into))
}

pub(crate) async fn add(db: &mut Connection, domain: DomainRecord) -> Result<bool> {
    advance(db, COUNTER, 1).await?;
    let insert = diesel::insert_into(domains::table).values(Row::from(domain));
    Ok(db.execute(insert.on_conflict_do_nothing()).await? > 0)
}

/// Those of `names` that exist. None of them is removed before this transaction ends.
pub(crate) async fn keep(
    db: &mut Connection,
    names: BTreeSet<&DomainName>,
) -> Result<HashSet<String>> {
    let names = Vec::from_iter(names.into_iter().map(ToString::to_string));
    if names.is_empty() {
        return Ok(HashSet::new());
    }
    db.script(db.dialect("", "LOCK TABLE domains IN ROW SHARE MODE")).await?;
    let query = domains::table.filter(one_of(domains::host, &names)).select(domains::host);
    Ok(db.load::<_, String>(query).await?.into_iter().collect())
}

async fn remove(db: &mut Connection, name: DomainName) -> Result<Removal> {
    advance(db, COUNTER, 1).await?;
    // Waits for whoever is making links under `keep`, and lets readers be.
    db.script(db.dialect("", "LOCK TABLE domains IN EXCLUSIVE MODE")).await?;
    let (before, after) = key_range(&name);
    let own = links::table.filter(links::code_key.gt(before).and(links::code_key.lt(after)));
    if db.first::<_, i64>(own.order(links::code_key).select(links::id).limit(1)).await?.is_some() {
        return Ok(Removal::HasLinks);
    }
    let deleted = db.execute(diesel::delete(domains::table.find(name.to_string()))).await?;
    Ok(if deleted == 0 { Removal::Absent } else { Removal::Removed })
}

impl From<Row> for DomainRecord {
    fn from(row: Row) -> Self {
        Self {
            name: DomainName::from_stored(row.host),
            account: row.account_id.map(AccountId),
            root_url: row.root_url,
            not_found_url: row.not_found_url,
            created_at: time(row.created_at),
        }
    }
}

impl From<DomainRecord> for Row {
    fn from(domain: DomainRecord) -> Self {
        Self {
            host: domain.name.to_string(),
            account_id: domain.account.map(|account| account.0),
            root_url: domain.root_url,
            not_found_url: domain.not_found_url,
            created_at: domain.created_at.as_millisecond(),
        }
    }
}
