//! Accounts, with their keys, members and webhooks.

use diesel::prelude::*;
use itertools::Itertools;
use shorthop_domain::{Day, Subscription};

use super::Account;
use crate::AccountId;
use crate::accounts::Row;
use crate::database::{Connection, Insert, Value};
use crate::error::{Error, Result};
use crate::schema::{accounts, count, keys, members, named, time};
use crate::teams::{KeyRow, MemberRow, add_key, add_member};
use crate::webhooks;

const ADD_ACCOUNT: Insert<7> = Insert {
    into: "accounts (name, tier, key_digest, created_at, period_start, period_links, suspended_at)",
    then: "RETURNING id, name",
};

/// Each with its id.
pub(super) async fn read(db: &mut Connection) -> Result<Vec<(i64, Account)>> {
    let keys: Vec<KeyRow> = db.load(keys::table.order((keys::created_at, keys::digest))).await?;
    let mut keys = keys.into_iter().into_group_map_by(|key| key.account_id);
    let members: Vec<MemberRow> = db.load(members::table.order(members::id)).await?;
    let mut members = members.into_iter().into_group_map_by(|member| member.account_id);
    let mut webhooks = webhooks::of_all_accounts(db).await?;
    let rows: Vec<Row> = db.load(accounts::table.order(accounts::id)).await?;
    let account = |row: Row| {
        let (keys, members) = (keys.remove(&row.id), members.remove(&row.id));
        let account = Account {
            name: row.name,
            tier: named(&row.tier)?,
            key_digest: row.key_digest.map(hex::encode),
            created_at: time(row.created_at),
            period_start: Day(row.period_start).date(),
            period_links: count(row.period_links),
            suspended_at: row.suspended_at.map(time),
            keys: keys.into_iter().flatten().map(KeyRow::record).try_collect()?,
            members: members.into_iter().flatten().map(MemberRow::record).try_collect()?,
            webhooks: webhooks.remove(&row.id).unwrap_or_default(),
        };
        Ok((row.id, account))
    };
    rows.into_iter().map(account).collect()
}

/// Whether an export's account is in the database.
pub(super) enum Presence {
    Absent,
    Present(i64),
    /// Another account has its name, or one of its keys or invitations.
    Displaced,
}

impl Account {
    pub(super) fn digest(&self) -> Result<Option<Vec<u8>>> {
        self.key_digest.as_ref().map(hex::decode).transpose().map_err(Error::query)
    }

    /// A name alone does not make it the same account: its links would go to a stranger's key.
    pub(super) async fn presence(&self, db: &mut Connection) -> Result<Presence> {
        let same_key = accounts::key_digest.eq(self.digest()?);
        let query = accounts::table
            .filter(accounts::name.eq(self.name.clone()).or(same_key))
            .select((accounts::id, accounts::name, accounts::created_at));
        let rows: Vec<(i64, String, i64)> = db.load(query).await?;
        let same = rows.iter().find(|row| row.1 == self.name && time(row.2) == self.created_at);
        Ok(match same {
            Some((id, ..)) => Presence::Present(*id),
            None if rows.is_empty() && !self.shares_a_secret(db).await? => Presence::Absent,
            None => Presence::Displaced,
        })
    }

    pub(super) async fn insert(&self, db: &mut Connection) -> Result<Option<i64>> {
        let row = [(self, self.digest()?)];
        let inserted = ADD_ACCOUNT.returning(db, &row, |(it, digest)| {
            [
                it.name.as_str().into(),
                it.tier.as_str().into(),
                Value::Bytes(digest.as_deref()),
                it.created_at.into(),
                Day::from_date(it.period_start).0.into(),
                (it.period_links as i64).into(),
                Value::Integer(it.suspended_at.map(jiff::Timestamp::as_millisecond)),
            ]
        });
        let Some((id, _)) = inserted.await?.pop() else { return Ok(None) };
        for key in &self.keys {
            add_key(db, AccountId(id), key).await?;
        }
        for member in &self.members {
            add_member(db, AccountId(id), member).await?;
        }
        for webhook in &self.webhooks {
            webhooks::insert(db, AccountId(id), webhook).await?;
        }
        Ok(Some(id))
    }

    pub(super) fn has_sound_webhooks(&self) -> bool {
        self.webhooks.len() <= Subscription::MOST_PER_ACCOUNT
            && self.webhooks.iter().all(Subscription::is_valid)
            && self.webhooks.iter().map(Subscription::id).all_unique()
    }

    pub(super) fn has_sound_team(&self) -> bool {
        let names = self.keys.iter().map(|key| &key.name);
        let secrets = self.members.iter().flat_map(|it| it.password_hash.iter().chain(&it.subject));
        !names.chain(secrets).any(|text| text.contains(char::is_control))
            && self.members.iter().map(|member| member.email.as_str()).all_unique()
            && self.key_digests().chain(self.invitations()).all_unique()
    }

    async fn shares_a_secret(&self, db: &mut Connection) -> Result<bool> {
        let keys = keys::table.filter(keys::digest.eq_any(self.key_digests().collect_vec()));
        let invited = members::invitation.eq_any(self.invitations().collect_vec());
        Ok(db.first(keys.count()).await? > Some(0_i64)
            || db.first(members::table.filter(invited).count()).await? > Some(0_i64))
    }

    fn key_digests(&self) -> impl Iterator<Item = Vec<u8>> {
        self.keys.iter().map(|key| key.digest.to_vec())
    }

    fn invitations(&self) -> impl Iterator<Item = Vec<u8>> {
        self.members.iter().flat_map(|member| &member.invitation).map(|it| it.digest.to_vec())
    }
}
