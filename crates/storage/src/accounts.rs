//! Accounts, their keys' digests, and what they have used.

use std::collections::HashMap;

use diesel::prelude::*;
use jiff::{SignedDuration, Timestamp};
use shorthop_domain::{ApiKey, Day, Quota, Tier};

use crate::Store;
use crate::database::Connection;
use crate::error::Result;
use crate::schema::{accounts, count, links, named, time};

/// How far one node's clock may be ahead of another's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(10);

/// An account's row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccountId(pub i64);

/// An account, as it was when it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the columns")]
pub struct AccountRecord {
    pub id: AccountId,
    pub name: String,
    pub tier: Tier,
    /// Whether it is without a working key.
    pub revoked: bool,
    pub created_at: Timestamp,
    /// Whether its links are held and its key is refused.
    pub suspended: bool,
    /// Its key's [version](ApiKey::version); empty once revoked.
    #[doc(hidden)]
    pub key_version: String,
    usage: Usage,
}

/// Links created in the latest period that had any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    start: Day,
    links: u64,
}

impl AccountRecord {
    /// What is left of `quota`.
    pub fn remaining(&self, quota: Quota) -> u32 {
        self.usage.remaining(quota)
    }
}

/// Looks accounts up by other things than their key.
#[doc(hidden)]
#[derive(Debug)]
pub struct Accounts<'a>(&'a Store);

impl<'a> Accounts<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    pub async fn named(&self, name: &str) -> Result<Option<AccountRecord>> {
        let query = accounts::table.filter(accounts::name.eq(name.to_owned()));
        let row = self.0.database.read(move |db| db.first(query)).await?;
        row.map(|row| record(row, self.0.now())).transpose()
    }

    /// How many links each of these accounts has, which are at most a page's worth.
    pub async fn link_counts(&self, ids: &[AccountId]) -> Result<HashMap<AccountId, u64>> {
        let query = links::table
            .filter(links::account_id.eq_any(Vec::from_iter(ids.iter().map(|id| id.0))))
            .group_by(links::account_id)
            .select((links::account_id.assume_not_null(), diesel::dsl::count_star()));
        let rows: Vec<(i64, i64)> = self.0.database.read(move |db| db.load(query)).await?;
        Ok(rows.into_iter().map(|(id, links)| (AccountId(id), count(links))).collect())
    }

    /// The names of the accounts with these ids, which are at most a page's worth.
    pub async fn names(&self, ids: Vec<AccountId>) -> Result<HashMap<i64, String>> {
        let ids = ids.into_iter().map(|id| id.0).collect();
        self.0.database.read(move |db| Box::pin(names(db, ids))).await
    }
}

pub(crate) async fn names(db: &mut Connection, ids: Vec<i64>) -> Result<HashMap<i64, String>> {
    let query = accounts::table.filter(accounts::id.eq_any(ids));
    let rows: Vec<(i64, String)> = db.load(query.select((accounts::id, accounts::name))).await?;
    Ok(rows.into_iter().collect())
}

impl Store {
    /// Makes an account. `false` if the name is taken.
    pub async fn create_account(&self, name: &str, tier: Tier, key: &ApiKey) -> Result<bool> {
        let row = (
            accounts::name.eq(name.to_owned()),
            accounts::tier.eq(tier.as_str()),
            accounts::key_digest.eq(key.digest().to_vec()),
            accounts::created_at.eq(self.now().as_millisecond()),
        );
        let insert = diesel::insert_into(accounts::table).values(row).on_conflict_do_nothing();
        Ok(self.database.write(move |db| db.execute(insert)).await? > 0)
    }

    /// Replaces an account's key, or with `None` revokes it. `false` if there is no such account.
    pub async fn set_key(&self, name: &str, key: Option<&ApiKey>) -> Result<bool> {
        let update = diesel::update(accounts::table.filter(accounts::name.eq(name.to_owned())))
            .set(accounts::key_digest.eq(key.map(|key| key.digest().to_vec())));
        Ok(self.database.write(move |db| db.execute(update)).await? > 0)
    }

    /// The account that `key` opens. A suspended one's opens none.
    pub async fn account_for(&self, key: &ApiKey) -> Result<Option<AccountRecord>> {
        let query = accounts::table
            .filter(accounts::key_digest.eq(key.digest().to_vec()))
            .filter(accounts::suspended_at.is_null());
        let row = self.database.read(move |db| db.first(query)).await?;
        row.map(|row| record(row, self.now())).transpose()
    }

    /// All accounts, oldest first.
    pub async fn accounts(&self) -> Result<Vec<AccountRecord>> {
        let rows = self.database.read(|db| db.load(accounts::table.order(accounts::id))).await?;
        rows.into_iter().map(|row| record(row, self.now())).collect()
    }
}

impl Usage {
    /// A period that has not begun was written by a wrong clock, and counts for nothing.
    fn new(start: i64, links: i64, now: Timestamp) -> Self {
        let has_begun = Day(start).start().duration_since(now) <= CLOCK_SKEW;
        let (start, links) = if has_begun { (start, links) } else { (0, 0) };
        Self { start: Day(start), links: count(links) }
    }

    /// Reads an account's usage, and keeps other nodes off it until the transaction ends.
    pub(crate) async fn lock(
        db: &mut Connection,
        account: AccountId,
        now: Timestamp,
    ) -> Result<Self> {
        let touch = diesel::update(accounts::table.find(account.0))
            .set(accounts::period_links.eq(accounts::period_links))
            .returning((accounts::period_start, accounts::period_links));
        let (start, links) = db.first(touch).await?.unwrap_or((0, 0));
        Ok(Self::new(start, links, now))
    }

    pub(crate) async fn save(self, db: &mut Connection, account: AccountId) -> Result<()> {
        let columns =
            (accounts::period_start.eq(self.start.0), accounts::period_links.eq(self.links as i64));
        db.execute(diesel::update(accounts::table.find(account.0)).set(columns)).await.map(drop)
    }

    /// Spends `links` of `quota` if that many are left.
    pub(crate) fn spend(&mut self, quota: Quota, links: u32) -> bool {
        let fits = links <= self.remaining(quota);
        if fits {
            // A node whose clock is behind must not turn the period back.
            let used = self.used(quota) + u64::from(links);
            *self = Self { start: self.start.max(quota.start), links: used };
        }
        fits
    }

    pub(crate) fn refund_one(&mut self) {
        self.links = self.links.saturating_sub(1);
    }

    fn used(self, quota: Quota) -> u64 {
        if self.start < quota.start { 0 } else { self.links }
    }

    fn remaining(self, quota: Quota) -> u32 {
        quota.limit.saturating_sub(self.used(quota).try_into().unwrap_or(u32::MAX))
    }
}

pub(crate) type Row = (i64, String, String, Option<Vec<u8>>, i64, i64, i64, Option<i64>);

fn record(
    (id, name, tier, digest, created_at, start, links, suspended_at): Row,
    now: Timestamp,
) -> Result<AccountRecord> {
    Ok(AccountRecord {
        id: AccountId(id),
        name,
        tier: named(&tier)?,
        revoked: digest.is_none(),
        key_version: ApiKey::version_of(&digest.unwrap_or_default()),
        suspended: suspended_at.is_some(),
        created_at: time(created_at),
        usage: Usage::new(start, links, now),
    })
}
