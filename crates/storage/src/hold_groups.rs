//! Holding and releasing all the links of a wave, or of an account.
//!
//! The decision is one row, and is stored first. The links then follow it in short transactions, each
//! of which reads the decision anew, so that the last of two opposite ones wins.

use std::collections::HashSet;
use std::time::Duration;

use diesel::prelude::*;
use diesel::sql_types::{BigInt, Text};
use jiff::SignedDuration;
use shorthop_domain::{Action, Cause, WaveState, host_and_parents};

use crate::database::{Connection, LIST_LENGTH, Sql};
use crate::error::Result;
use crate::history::{Author, Editor, latest_event};
use crate::hosts::{host_in, key_range};
use crate::schema::{accounts, events, holds, links, named, second_passes, waves};
use crate::{Hold, LinkId, Store, rules};

/// The rest between two writes, in which another process gets SQLite's lock.
const PAUSE: Duration = Duration::from_millis(15);

/// Longer than a create can wait once its key has been checked.
const SECOND_PASS_AFTER: SignedDuration = SignedDuration::from_secs(25);

/// Links that are held as one.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HoldGroup {
    /// Those without an owner that were made to this domain since its wave began.
    Wave(String),
    /// Those of the account with this name.
    Account(String),
}

/// Going through a group's links again, for those that were being made when it was held, or in case
/// the first pass broke off.
#[doc(hidden)]
#[derive(Debug)]
pub struct SecondPass {
    group: HoldGroup,
    after_event: i64,
    due_at: i64,
}

/// The host key and the id of the last link that was looked at.
type Place = (String, i64);

impl Editor<'_> {
    /// Holds or releases a group, and says how many links gained or lost its hold. `None` if it was
    /// so already, or does not exist.
    pub async fn set_held(&self, group: HoldGroup, held: bool) -> Result<Option<u64>> {
        let decided = self.write(move |db, author| {
            Box::pin(async move {
                if !group.decide(db, held, author.now.as_millisecond()).await? {
                    return Ok(None);
                }
                let due_at = author.now.as_millisecond() + SECOND_PASS_AFTER.as_millis() as i64;
                let pass = SecondPass { group, after_event: latest_event(db).await?, due_at };
                pass.store(db).await?;
                Ok(Some(pass))
            })
        });
        let Some(pass) = decided.await? else { return Ok(None) };
        self.align(&pass).await.map(Some)
    }

    async fn align(&self, pass: &SecondPass) -> Result<u64> {
        let (mut after, mut changed) = (Place::default(), 0);
        loop {
            let (group, after_event) = (pass.group.clone(), pass.after_event);
            let step = self.write(move |db, author| {
                Box::pin(async move {
                    match group.next_members(db, after).await? {
                        Some(members) => group.hold(db, author, members, after_event).await,
                        None => group.release_some(db, author).await,
                    }
                })
            });
            let (count, next) = step.await?;
            changed += count as u64;
            let Some(next) = next else { return Ok(changed) };
            after = next;
            tokio::time::sleep(PAUSE).await;
        }
    }
}

impl SecondPass {
    /// Carries out those that are due, or that a wrong clock put further off than they can be.
    pub async fn run_due(store: &Store) -> Result<()> {
        let (now, wait) = (store.now().as_millisecond(), SECOND_PASS_AFTER.as_millis() as i64);
        let due =
            second_passes::table.filter(second_passes::due_at.not_between(now + 1, now + 2 * wait));
        let rows: Vec<(String, String, i64, i64)> =
            store.database.read(move |db| db.load(due.limit(100))).await?;
        for (cause, subject, after_event, due_at) in rows {
            let kind = if named::<Cause>(&cause)? == Cause::Wave {
                HoldGroup::Wave
            } else {
                HoldGroup::Account
            };
            let pass = Self { group: kind(subject.clone()), after_event, due_at };
            store.editor(None).align(&pass).await?;
            let done = second_passes::table
                .find((cause, subject))
                .filter(second_passes::due_at.eq(pass.due_at))
                .filter(second_passes::after_event.eq(after_event));
            store.database.write(move |db| db.execute(diesel::delete(done))).await?;
        }
        Ok(())
    }

    async fn store(&self, db: &mut Connection) -> Result<()> {
        use second_passes::{after_event, cause, due_at, subject};
        let (group, times) =
            (&self.group, (after_event.eq(self.after_event), due_at.eq(self.due_at)));
        let row = (cause.eq(group.cause().as_str()), subject.eq(group.name().to_owned()), times);
        let insert = diesel::insert_into(second_passes::table).values(row);
        db.execute(insert.on_conflict((cause, subject)).do_update().set(times)).await.map(drop)
    }
}

impl HoldGroup {
    fn cause(&self) -> Cause {
        match self {
            Self::Wave(_) => Cause::Wave,
            Self::Account(_) => Cause::Suspension,
        }
    }

    fn name(&self) -> &str {
        let (Self::Wave(name) | Self::Account(name)) = self;
        name
    }

    fn hold_on(&self, link: i64) -> Hold {
        Hold::new(LinkId(link), self.cause(), self.name())
    }

    /// `false` if that changes nothing.
    async fn decide(&self, db: &mut Connection, held: bool, now: i64) -> Result<bool> {
        let changed = match self.clone() {
            Self::Wave(domain) => {
                let state = if held { WaveState::Held } else { WaveState::Released }.as_str();
                let wave = waves::table.find(domain).filter(waves::state.ne(state));
                let columns = (waves::state.eq(state), waves::changed_at.eq(now));
                db.execute(diesel::update(wave).set(columns)).await?
            }
            Self::Account(name) => {
                let is_otherwise = accounts::suspended_at.is_null().eq(held);
                let account = accounts::table.filter(accounts::name.eq(name).and(is_otherwise));
                let column = accounts::suspended_at.eq(held.then_some(now));
                db.execute(diesel::update(account).set(column)).await?
            }
        };
        Ok(changed > 0)
    }

    /// The next links after a place. `None` if the group is not held.
    async fn next_members(&self, db: &mut Connection, after: Place) -> Result<Option<Vec<Place>>> {
        match self.clone() {
            Self::Wave(domain) => {
                let ((first, end), mut sql) = (key_range(&domain), Sql::default());
                let wave =
                    waves::table.find(domain).filter(waves::state.eq(WaveState::Held.as_str()));
                let Some(began_at) = db.first(wave.select(waves::began_at)).await? else {
                    return Ok(None);
                };
                let (key, id) = after.max((first, 0));
                sql.push("SELECT host_key, id FROM links WHERE (host_key, id) > (").text(key);
                sql.push(", ").integer(id).push(") AND host_key < ").text(end);
                sql.push(" AND account_id IS NULL AND created_at >= ").integer(began_at);
                sql.push(" ORDER BY host_key, id LIMIT ").integer(LIST_LENGTH as i64);
                db.load(sql.giving::<(Text, BigInt)>()).await.map(Some)
            }
            Self::Account(name) => {
                let is_suspended =
                    accounts::name.eq(name).and(accounts::suspended_at.is_not_null());
                let account = accounts::table.filter(is_suspended).select(accounts::id);
                let Some(id) = db.first::<_, i64>(account).await? else { return Ok(None) };
                let own = links::table.filter(links::account_id.eq(id).and(links::id.gt(after.1)));
                let own = own.order(links::id).limit(LIST_LENGTH as i64);
                db.load(own.select((links::host_key, links::id))).await.map(Some)
            }
        }
    }

    /// Says how many gained the hold, and where to go on.
    async fn hold(
        &self,
        db: &mut Connection,
        author: &Author,
        mut members: Vec<Place>,
        after_event: i64,
    ) -> Result<(usize, Option<Place>)> {
        let next = members.get(LIST_LENGTH - 1).cloned();
        if matches!(self, Self::Wave(_)) {
            spare_exceptions(db, &mut members, after_event).await?;
        }
        let wanted = members.iter().map(|(_, id)| self.hold_on(*id)).collect();
        Ok((crate::holds::add_missing(db, author, wanted).await?.0, next))
    }

    async fn release_some(
        &self,
        db: &mut Connection,
        author: &Author,
    ) -> Result<(usize, Option<Place>)> {
        let own = holds::table
            .filter(holds::cause.eq(self.cause().as_str()))
            .filter(holds::subject.eq(self.name().to_owned()));
        let some = own.clone().select(holds::link_id).order(holds::link_id);
        let ids: Vec<i64> = db.load(some.limit(LIST_LENGTH as i64)).await?;
        let events = Vec::from_iter(ids.iter().map(|id| self.hold_on(*id).event(Action::Released)));
        db.execute(diesel::delete(own.filter(holds::link_id.eq_any(ids)))).await?;
        author.record(db, &events).await?;
        Ok((events.len(), (events.len() == LIST_LENGTH).then(Place::default)))
    }
}

/// Leaves out the links to an allowed host, and those that the operator has enabled meanwhile.
async fn spare_exceptions(
    db: &mut Connection,
    members: &mut Vec<Place>,
    after_event: i64,
) -> Result<()> {
    let hosts = Vec::from_iter(members.iter().map(|(key, _)| host_in(key)));
    let keys = hosts.iter().flat_map(|host| host_and_parents(host)).map(str::to_owned).collect();
    let rules = rules::own_with_keys(db, keys).await?;
    let enabled = events::table
        .filter(events::link_id.eq_any(Vec::from_iter(members.iter().map(|(_, id)| *id))))
        .filter(events::id.gt(after_event).and(events::cause.eq(Cause::Wave.as_str())))
        .filter(events::action.eq(Action::Released.as_str()));
    let enabled =
        HashSet::<i64>::from_iter(db.load::<_, i64>(enabled.select(events::link_id)).await?);
    members.retain(|(key, id)| !enabled.contains(id) && !rules.allows(&host_in(key)));
    Ok(())
}
