//! Accounts, their keys' digests, and what they have used.

use std::collections::HashMap;

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::Bool;
use jiff::{SignedDuration, Timestamp};
use shorthop_domain::{ApiKey, Day, Quota, Tier};

use crate::database::Connection;
use crate::error::Result;
use crate::schema::{accounts, count, links, named, time};
use crate::{Store, Teams, teams};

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
    /// Whether it is without a main key.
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

    /// Replaces an account's main key. With `None` it revokes that and every other, ends the
    /// account's sessions and invitations, and switches its webhooks off. `false` if there is no
    /// such account.
    pub async fn set_key(&self, name: &str, key: Option<&ApiKey>) -> Result<bool> {
        let (digest, now) = (key.map(|key| key.digest().to_vec()), self.now());
        let is_revoked = digest.is_none();
        let update = diesel::update(accounts::table.filter(accounts::name.eq(name.to_owned())))
            .set((accounts::key_digest.eq(digest), accounts::key_used_at.eq(None::<i64>)))
            .returning(accounts::id);
        let set = self.database.write(move |db| {
            Box::pin(async move {
                let Some(id) = db.first(update).await?.map(AccountId) else { return Ok(false) };
                match is_revoked {
                    true => teams::revoke_all(db, id).await?,
                    false => drop(teams::end_orphaned_invitations(db, id, now).await?),
                }
                Ok(true)
            })
        });
        set.await
    }

    /// The account whose main key this is. A suspended one's opens none.
    pub async fn account_for(&self, key: &ApiKey) -> Result<Option<AccountRecord>> {
        let found = Teams::of(self).by_key(key).await?;
        Ok(found.filter(|(_, credential)| credential.is_main_key()).map(|(account, _)| account))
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

    /// Reads an account's usage, and keeps other nodes off it until the transaction ends. Also
    /// says whether it has a webhook, which saves every other account a query.
    pub(crate) async fn lock(
        db: &mut Connection,
        account: AccountId,
        now: Timestamp,
    ) -> Result<(Self, bool)> {
        let has_webhook =
            sql::<Bool>("EXISTS (SELECT 1 FROM webhooks WHERE account_id = accounts.id)");
        let touch = diesel::update(accounts::table.find(account.0))
            .set(accounts::period_links.eq(accounts::period_links))
            .returning((accounts::period_start, accounts::period_links, has_webhook));
        let (start, links, has_webhook) = db.first(touch).await?.unwrap_or((0, 0, false));
        Ok((Self::new(start, links, now), has_webhook))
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

#[derive(Queryable)]
pub(crate) struct Row {
    pub(crate) id: i64,
    pub(crate) name: String,
    pub(crate) tier: String,
    pub(crate) key_digest: Option<Vec<u8>>,
    pub(crate) created_at: i64,
    pub(crate) period_start: i64,
    pub(crate) period_links: i64,
    pub(crate) suspended_at: Option<i64>,
    pub(crate) key_used_at: Option<i64>,
}

pub(crate) fn record(row: Row, now: Timestamp) -> Result<AccountRecord> {
    Ok(AccountRecord {
        id: AccountId(row.id),
        name: row.name,
        tier: named(&row.tier)?,
        revoked: row.key_digest.is_none(),
        key_version: ApiKey::version_of(&row.key_digest.unwrap_or_default()),
        suspended: row.suspended_at.is_some(),
        created_at: time(row.created_at),
        usage: Usage::new(row.period_start, row.period_links, now),
    })
}
