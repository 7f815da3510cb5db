//! Finding the members that a sign-in could be for, and beginning and ending their sessions.

use diesel::prelude::*;
use jiff::{SignedDuration, Timestamp};
use shorthop_domain::{Email, Token};

use super::changes::no_invitation;
use super::{Credential, MemberRecord, MemberRow};
use crate::accounts::{self as account_rows, Row};
use crate::changes::counter;
use crate::database::Connection;
use crate::error::Result;
use crate::schema::{accounts, members, sessions};
use crate::{AccountRecord, Store};

/// For each member. A further one ends the oldest.
const MOST_SESSIONS: i64 = 20;

#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Sessions<'a>(&'a Store);

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Membership {
    pub account: AccountRecord,
    pub member: MemberRecord,
}

/// A member who has just been authenticated, as their row was at that moment.
#[doc(hidden)]
#[derive(Debug)]
pub struct Candidate {
    pub member: MemberRecord,
    pub opened: Opened,
}

/// What signing in changes about a member.
#[doc(hidden)]
#[derive(Debug)]
pub enum Opened {
    AsTheyAre,
    /// Their provider's subject is now known, and nothing else changes.
    Subject(String),
    /// They have a new password or subject, which ends their invitation and their earlier sessions.
    Afresh {
        password_hash: Option<String>,
        subject: Option<String>,
    },
}

impl<'a> Sessions<'a> {
    pub const LIFE: SignedDuration = SignedDuration::from_hours(14 * 24);

    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// This database's random part of every password's salt.
    pub async fn password_salt(self) -> Result<i64> {
        self.0.database.read(|db| Box::pin(counter(db, "password_salt"))).await
    }

    /// The members with this address or this subject, oldest first.
    pub async fn find(self, email: &Email, subject: Option<&str>) -> Result<Vec<Membership>> {
        let is_them = members::email.eq(email.to_string());
        let is_them = members::subject.eq(subject.map(str::to_owned)).or(is_them);
        let query = members::table.inner_join(accounts::table).filter(is_them).order(members::id);
        records(self.0.database.read(|db| db.load(query)).await?, self.0.now())
    }

    /// The member whom `invitation` is for, while it is good.
    pub async fn invited(self, invitation: &Token) -> Result<Option<Membership>> {
        let query = members::table.inner_join(accounts::table);
        let query = query.filter(members::invitation.eq(invitation.digest().to_vec()));
        let (rows, now) = (self.0.database.read(|db| db.load(query)).await?, self.0.now());
        Ok(records(rows, now)?
            .pop()
            .filter(|it| it.member.is_invited(now) && !it.account.suspended))
    }

    /// Begins a session as these members, who come in the order of their ids. It leaves out any
    /// whose credentials have changed since they were checked, and says how many remain.
    pub async fn begin(self, token: &Token, candidates: Vec<Candidate>) -> Result<usize> {
        let (digest, now) = (token.digest(), self.0.now());
        let begun = self.0.database.write(move |db| {
            Box::pin(async move {
                let mut begun = 0;
                for candidate in candidates {
                    begun += usize::from(begin(db, digest, candidate, now).await?);
                }
                Ok(begun)
            })
        });
        begun.await
    }

    /// All that a session has opened, the current one first.
    pub async fn memberships(self, session: &Credential) -> Result<Vec<Membership>> {
        let (digest, now) = (session.digest, self.0.now());
        self.0.database.read(move |db| Box::pin(memberships(db, digest, now))).await
    }

    /// Makes a session act as another of its members. `false` if it has no such one.
    pub async fn switch(self, session: &Credential, member: i64) -> Result<bool> {
        let all = sessions::table.filter(sessions::digest.eq(session.digest.to_vec()));
        let switched = self.0.database.write(move |db| {
            Box::pin(async move {
                let top = all.clone().select(diesel::dsl::max(sessions::rank));
                let top = db.first::<_, Option<i64>>(top).await?.flatten().unwrap_or(0);
                let chosen = diesel::update(all.filter(sessions::member_id.eq(member)));
                Ok(db.execute(chosen.set(sessions::rank.eq(top + 1))).await? > 0)
            })
        });
        switched.await
    }

    pub async fn end(self, token: &Token) -> Result<()> {
        let rows = sessions::table.filter(sessions::digest.eq(token.digest().to_vec()));
        self.0.database.write(move |db| db.execute(diesel::delete(rows))).await.map(drop)
    }
}

async fn begin(
    db: &mut Connection,
    digest: [u8; 32],
    Candidate { member, opened }: Candidate,
    now: Timestamp,
) -> Result<bool> {
    let (row, now_ms) = (members::table.find(member.id), now.as_millisecond());
    let own = sessions::table.filter(sessions::member_id.eq(member.id));
    let lock = diesel::update(row).set(members::role.eq(members::role));
    let current: Option<MemberRow> = db.first(lock.returning(members::all_columns)).await?;
    let is_unchanged = |it: MemberRecord| {
        let kept_invitation =
            matches!(opened, Opened::AsTheyAre) || it.invitation == member.invitation;
        it.password_hash == member.password_hash && it.subject == member.subject && kept_invitation
    };
    if !current.map(MemberRow::record).transpose()?.is_some_and(is_unchanged) {
        return Ok(false);
    }
    db.execute(diesel::update(row).set(members::signed_in_at.eq(now_ms))).await?;
    match opened {
        Opened::AsTheyAre => {}
        Opened::Subject(subject) => {
            db.execute(diesel::update(row).set(members::subject.eq(subject))).await?;
        }
        Opened::Afresh { password_hash, subject } => {
            let credentials =
                (members::password_hash.eq(password_hash), members::subject.eq(subject));
            db.execute(diesel::update(row).set((credentials, no_invitation()))).await?;
            db.execute(diesel::delete(own)).await?;
        }
    }

    let newest_first = own.order(sessions::expires_at.desc()).select(sessions::digest);
    let surplus: Vec<Vec<u8>> =
        db.load(newest_first.limit(MOST_SESSIONS).offset(MOST_SESSIONS - 1)).await?;
    db.execute(diesel::delete(own.filter(sessions::digest.eq_any(surplus)))).await?;
    let session = (
        sessions::digest.eq(digest.to_vec()),
        sessions::member_id.eq(member.id),
        // An account that is new to them never comes before one that they have used.
        sessions::rank.eq(member.signed_in_at.map_or(0, Timestamp::as_millisecond)),
        sessions::expires_at.eq(now_ms + Sessions::LIFE.as_millis() as i64),
    );
    db.execute(diesel::insert_into(sessions::table).values(session)).await.map(|_| true)
}

pub(super) async fn memberships(
    db: &mut Connection,
    digest: [u8; 32],
    now: Timestamp,
) -> Result<Vec<Membership>> {
    let query = sessions::table
        .inner_join(members::table.inner_join(accounts::table))
        .filter(sessions::digest.eq(digest.to_vec()))
        .filter(sessions::expires_at.gt(now.as_millisecond()))
        .filter(accounts::suspended_at.is_null())
        .order((sessions::rank.desc(), members::id))
        .select((members::all_columns, accounts::all_columns));
    records(db.load(query).await?, now)
}

fn records(rows: Vec<(MemberRow, Row)>, now: Timestamp) -> Result<Vec<Membership>> {
    let record = |(member, account): (MemberRow, Row)| {
        Ok(Membership { account: account_rows::record(account, now)?, member: member.record()? })
    };
    rows.into_iter().map(record).collect()
}
