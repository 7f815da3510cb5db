//! An account's members and keys, and what they sign in with.

mod changes;
mod credentials;
mod erase;
mod rows;
mod sessions;
mod signups;

use std::collections::HashMap;

use diesel::dsl::{count_star, exists};
use diesel::prelude::*;
use jiff::{SignedDuration, Timestamp};
use shorthop_domain::{Email, Role, Scope, Scopes, Tier, Via};

pub use self::changes::TeamChange;
pub(crate) use self::changes::{
    end_orphaned_invitations, end_sessions_and_invitations, lock, revoke_all,
};
pub use self::credentials::{Credential, Source};
pub use self::rows::{Invitation, KeyRecord, MemberRecord};
pub(crate) use self::rows::{KeyRow, MemberRow, add_key, add_member};
pub use self::sessions::{Candidate, Membership, Opened, Sessions};
pub use self::signups::{SignupRecord, Signups};
use crate::database::Connection;
use crate::error::{Error, Result};
use crate::schema::{
    accounts, count, keys, members, sessions as session_rows, signups as requests,
};
use crate::{AccountId, AccountRecord, Store};

/// How long a request for an account waits, and an unused invitation's address is kept.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The members and keys of a store's accounts.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Teams<'a>(&'a Store);

/// An account with all who can act in it, oldest first.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Team {
    pub account: AccountRecord,
    /// The main key comes first, if there is one.
    pub keys: Vec<KeyRecord>,
    pub members: Vec<MemberRecord>,
}

/// How many can act in an account besides its main key.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TeamSize {
    pub members: u64,
    pub keys: u64,
}

impl Team {
    /// The keys, and the members who have joined, that may manage it, with all that each may do.
    pub fn managers(&self) -> impl Iterator<Item = (Via, Scopes)> {
        let keys = self.keys.iter().map(|key| (key.via(), key.scopes));
        let owner = Role::Owner.scopes(self.account.tier);
        let owners = self.owners().map(move |it| (Via::Member(it.email.clone()), owner));
        keys.filter(|(_, scopes)| scopes.has(Scope::Manage)).chain(owners)
    }

    /// The owners who can sign in.
    pub fn owners(&self) -> impl Iterator<Item = &MemberRecord> {
        self.members.iter().filter(|member| member.role == Role::Owner && member.has_joined())
    }
}

impl<'a> Teams<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    pub async fn read(self, account: AccountId) -> Result<Team> {
        let now = self.0.now();
        self.0.database.read(move |db| Box::pin(read(db, account, now))).await
    }

    /// The sizes of these accounts, which are at most a page's worth.
    pub async fn sizes(self, ids: &[AccountId]) -> Result<HashMap<AccountId, TeamSize>> {
        let ids = Vec::from_iter(ids.iter().map(|id| id.0));
        let members = members::table.filter(members::account_id.eq_any(ids.clone()));
        let members = members.group_by(members::account_id);
        let members = members.select((members::account_id, count_star()));
        let keys = keys::table.filter(keys::account_id.eq_any(ids)).group_by(keys::account_id);
        let keys = keys.select((keys::account_id, count_star()));
        let mut sizes = HashMap::<AccountId, TeamSize>::new();
        for (id, members) in self.0.database.read(|db| db.load::<_, (i64, i64)>(members)).await? {
            sizes.entry(AccountId(id)).or_default().members = count(members);
        }
        for (id, keys) in self.0.database.read(|db| db.load::<_, (i64, i64)>(keys)).await? {
            sizes.entry(AccountId(id)).or_default().keys = count(keys);
        }
        Ok(sizes)
    }

    /// Whether any key or member can open the console.
    pub async fn has_admin(self) -> Result<bool> {
        let admins = accounts::table.filter(accounts::tier.eq(Tier::Admin.as_str()));
        let admins = admins.filter(accounts::suspended_at.is_null()).select(accounts::id);
        for id in self.0.database.read(move |db| db.load(admins)).await? {
            let team = self.read(AccountId(id)).await?;
            let has_key = team.keys.iter().any(|key| key.scopes.has(Scope::Admin));
            if has_key || team.owners().next().is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deletes the sessions that have expired by `now`, old requests for an account, and the people
    /// who let their invitation lapse long ago.
    pub async fn forget_old(self, now: Timestamp) -> Result<()> {
        let now = now.as_millisecond();
        let long_ago = now - KEPT_FOR.as_millis() as i64;
        let expired = session_rows::table.filter(session_rows::expires_at.le(now));
        let undecided = requests::table.filter(requests::created_at.le(long_ago));
        let never_joined = members::table
            .filter(members::password_hash.is_null().and(members::subject.is_null()))
            .filter(members::invited_until.le(long_ago));
        let database = &self.0.database;
        database.write(move |db| db.execute(diesel::delete(expired))).await?;
        database.write(move |db| db.execute(diesel::delete(undecided))).await?;
        database.write(move |db| db.execute(diesel::delete(never_joined))).await.map(drop)
    }
}

async fn read(db: &mut Connection, account: AccountId, now: Timestamp) -> Result<Team> {
    let row: Option<crate::accounts::Row> = db.first(accounts::table.find(account.0)).await?;
    let row = row.ok_or_else(|| Error::query("the account is gone"))?;
    let named = keys::table.filter(keys::account_id.eq(account.0));
    let named: Vec<KeyRow> = db.load(named.order((keys::created_at, keys::digest))).await?;
    let keys = KeyRecord::main_of(&row).into_iter().chain(named.into_iter().map(KeyRow::record));
    let members = members::table.filter(members::account_id.eq(account.0)).order(members::id);
    let members: Vec<MemberRow> = db.load(members).await?;
    Ok(Team {
        keys: keys.collect::<Result<_>>()?,
        members: members.into_iter().map(MemberRow::record).collect::<Result<_>>()?,
        account: crate::accounts::record(row, now)?,
    })
}

pub(crate) async fn has_member(db: &mut Connection, account: &str, email: &Email) -> Result<bool> {
    let found = members::table
        .inner_join(accounts::table)
        .filter(members::email.eq(email.to_string()).and(accounts::name.eq(account.to_owned())));
    Ok(db.first(diesel::select(exists(found.select(members::id)))).await? == Some(true))
}
