//! Changing an account's members and keys, one change at a time.

use diesel::dsl::Eq;
use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Role, Via};

use super::{Credential, Invitation, KeyRecord, MemberRecord, Team, Teams};
use super::{add_key, add_member, credentials, read};
use crate::AccountId;
use crate::database::Connection;
use crate::error::Result;
use crate::schema::{accounts, keys, members, sessions};

/// Members are named by their id.
#[doc(hidden)]
#[derive(Debug)]
pub enum TeamChange {
    AddKey(KeyRecord),
    RemoveKey(KeyRecord),
    AddMember(MemberRecord),
    /// In place of any earlier one.
    Invite {
        member: i64,
        role: Role,
        invitation: Invitation,
        until: Timestamp,
    },
    SetRole(i64, Role),
    RemoveMember(i64),
}

impl Teams<'_> {
    /// Makes the change that `decide` chooses under the account's lock, and gives the team after it.
    ///
    /// `decide` is also told whether `by` is still valid. Otherwise a key or a session that is
    /// being revoked could make its own successor.
    pub async fn change<E: Send + 'static>(
        self,
        account: AccountId,
        by: Option<Credential>,
        decide: impl FnOnce(&Team, bool) -> Result<TeamChange, E> + Send + 'static,
    ) -> Result<Result<Team, E>> {
        let now = self.0.now();
        let changed = self.0.database.write(move |db| {
            Box::pin(async move {
                let is_current = lock(db, account, by, now).await?;
                match decide(&read(db, account, now).await?, is_current) {
                    Ok(change) => apply(db, account, change).await?,
                    Err(refusal) => return Ok(Err(refusal)),
                }
                end_orphaned_invitations(db, account, now).await.map(Ok)
            })
        });
        changed.await
    }
}

/// Takes the account's lock, and says whether `by` is still valid, with all its scopes.
pub(crate) async fn lock(
    db: &mut Connection,
    account: AccountId,
    by: Option<Credential>,
    now: Timestamp,
) -> Result<bool> {
    let touch = diesel::update(accounts::table.find(account.0));
    db.execute(touch.set(accounts::period_links.eq(accounts::period_links))).await?;
    let Some(by) = by else { return Ok(true) };
    credentials::is_current(db, account, &by, now).await
}

async fn apply(db: &mut Connection, account: AccountId, change: TeamChange) -> Result<()> {
    let member = |id| members::table.find(id);
    let applied = match change {
        TeamChange::AddKey(key) => return add_key(db, account, &key).await,
        TeamChange::AddMember(member) => return add_member(db, account, &member).await,
        TeamChange::RemoveKey(key) if key.is_main => {
            let none = accounts::key_digest.eq(None::<Vec<u8>>);
            db.execute(diesel::update(accounts::table.find(account.0)).set(none))
        }
        TeamChange::RemoveKey(key) => {
            db.execute(diesel::delete(keys::table.find(key.digest.to_vec())))
        }
        TeamChange::Invite { member: id, role, invitation, until } => {
            db.execute(diesel::update(member(id)).set((
                members::role.eq(role.as_str()),
                members::invitation.eq(invitation.digest.to_vec()),
                members::invited_until.eq(until.as_millisecond()),
                members::invited_by.eq(invitation.by.as_ref().map(Via::to_string)),
            )))
        }
        TeamChange::SetRole(id, role) => {
            db.execute(diesel::update(member(id)).set(members::role.eq(role.as_str())))
        }
        TeamChange::RemoveMember(id) => db.execute(diesel::delete(member(id))),
    };
    applied.await.map(drop)
}

/// Ends each invitation that its maker could no longer make, and gives the team. Whoever made an
/// invitation has seen it, and could come back through it.
pub(crate) async fn end_orphaned_invitations(
    db: &mut Connection,
    account: AccountId,
    now: Timestamp,
) -> Result<Team> {
    let mut team = read(db, account, now).await?;
    let (managers, tier) = (Vec::from_iter(team.managers()), team.account.tier);
    for member in &mut team.members {
        let needed = member.role.scopes(tier);
        let may_invite = |by| managers.iter().any(|(via, own)| *via == by && own.covers(needed));
        let is_orphan = |it: &mut Invitation| it.by.clone().is_some_and(|by| !may_invite(by));
        if member.invitation.take_if(is_orphan).is_some() {
            db.execute(diesel::update(members::table.find(member.id)).set(no_invitation())).await?;
        }
    }
    Ok(team)
}

/// Ends all that opens an account but its main key and its members' passwords.
pub(crate) async fn revoke_all(db: &mut Connection, account: AccountId) -> Result<()> {
    db.execute(diesel::delete(keys::table.filter(keys::account_id.eq(account.0)))).await?;
    end_sessions_and_invitations(db, account).await?;
    crate::webhooks::revoke_all(db, account).await
}

pub(crate) async fn end_sessions_and_invitations(
    db: &mut Connection,
    account: AccountId,
) -> Result<()> {
    let own = members::table.filter(members::account_id.eq(account.0));
    db.execute(diesel::update(own).set(no_invitation())).await?;
    let theirs = sessions::table.filter(sessions::member_id.eq_any(own.select(members::id)));
    db.execute(diesel::delete(theirs)).await.map(drop)
}

type NoInvitation =
    (Eq<members::invitation, Option<Vec<u8>>>, Eq<members::invited_by, Option<String>>);

pub(super) fn no_invitation() -> NoInvitation {
    (members::invitation.eq(None), members::invited_by.eq(None))
}
