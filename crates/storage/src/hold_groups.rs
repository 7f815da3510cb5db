//! Holding and releasing all the links of a wave, or of an account.
//!
//! The decision is one row, and is stored first. The links then follow it in short transactions, each
//! of which reads the decision anew, so that the last of two opposite ones wins.

use diesel::prelude::*;
use jiff::SignedDuration;
use shorthop_domain::{Action, Cause, DomainOf, WaveState};

use crate::database::{Connection, LIST_LENGTH, WRITE_PAUSE};
use crate::editor::{Author, Editor, latest_event};
use crate::error::Result;
use crate::schema::{accounts, holds, links, named, second_passes, waves};
use crate::{AccountId, Hold, LinkId, Store, teams, wave_members};

/// Longer than a create can wait once its key has been checked.
const SECOND_PASS_AFTER: SignedDuration = SignedDuration::from_secs(25);

/// Links that are held as one.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum HoldGroup {
    /// Those without an owner that were made to this domain during its wave.
    Wave(String, DomainOf),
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
pub(crate) type Place = (String, i64);

/// Some links of a group, and the place from which there may be more.
pub(crate) type Members = (Vec<i64>, Option<Place>);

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
        self.apply_to_links(&pass).await.map(Some)
    }

    async fn apply_to_links(&self, pass: &SecondPass) -> Result<u64> {
        let (mut after, mut changed) = (Place::default(), 0);
        loop {
            let (group, after_event) = (pass.group.clone(), pass.after_event);
            let step = self.write(move |db, author| {
                Box::pin(async move {
                    let Some((ids, next)) = group.next_members(db, after, after_event).await?
                    else {
                        return group.release_some(db, author).await;
                    };
                    let wanted = ids.into_iter().map(|id| group.hold_on(id)).collect();
                    Ok((crate::holds::add_missing(db, author, wanted).await?.0, next))
                })
            });
            let (count, next) = step.await?;
            changed += count as u64;
            let Some(next) = next else { return Ok(changed) };
            after = next;
            tokio::time::sleep(WRITE_PAUSE).await;
        }
    }
}

impl SecondPass {
    /// Carries out those that are due, or that a wrong clock scheduled too far ahead.
    pub async fn run_due(store: &Store, domain_of: DomainOf) -> Result<()> {
        let (now, wait) = (store.now().as_millisecond(), SECOND_PASS_AFTER.as_millis() as i64);
        let due =
            second_passes::table.filter(second_passes::due_at.not_between(now + 1, now + 2 * wait));
        let rows: Vec<(String, String, i64, i64)> =
            store.database.read(move |db| db.load(due.limit(100))).await?;
        let mut result = Ok(());
        for (cause, subject, after_event, due_at) in rows {
            let group = match named(&cause)? {
                Cause::Wave => HoldGroup::Wave(subject, domain_of),
                _ => HoldGroup::Account(subject),
            };
            // One that fails comes up again, and holds up no other.
            result = result.and(Self { group, after_event, due_at }.run(store).await);
        }
        result
    }

    async fn run(self, store: &Store) -> Result<()> {
        store.editor(None).apply_to_links(&self).await?;
        let done = second_passes::table
            .find((self.group.cause().as_str(), self.group.name().to_owned()))
            .filter(second_passes::due_at.eq(self.due_at))
            .filter(second_passes::after_event.eq(self.after_event));
        store.database.write(move |db| db.execute(diesel::delete(done))).await.map(drop)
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
            Self::Wave(..) => Cause::Wave,
            Self::Account(_) => Cause::Suspension,
        }
    }

    fn name(&self) -> &str {
        let (Self::Wave(name, _) | Self::Account(name)) = self;
        name
    }

    fn hold_on(&self, link: i64) -> Hold {
        Hold::new(LinkId(link), self.cause(), self.name())
    }

    /// `false` if that changes nothing.
    async fn decide(&self, db: &mut Connection, held: bool, now: i64) -> Result<bool> {
        let changed = match self.clone() {
            Self::Wave(domain, _) => {
                let state = if held { WaveState::Held } else { WaveState::Released }.as_str();
                let wave = waves::table.find(domain).filter(waves::state.ne(state));
                let columns = (waves::state.eq(state), waves::changed_at.eq(now));
                db.execute(diesel::update(wave).set(columns)).await?
            }
            Self::Account(name) => {
                let is_otherwise = accounts::suspended_at.is_null().eq(held);
                let account = accounts::table.filter(accounts::name.eq(name).and(is_otherwise));
                let column = accounts::suspended_at.eq(held.then_some(now));
                let update = diesel::update(account).set(column).returning(accounts::id);
                let Some(id) = db.first(update).await?.map(AccountId) else { return Ok(false) };
                teams::end_sessions_and_invitations(db, id).await?;
                1
            }
        };
        Ok(changed > 0)
    }

    /// The next links after a place. `None` if the group is not held.
    async fn next_members(
        &self,
        db: &mut Connection,
        after: Place,
        after_event: i64,
    ) -> Result<Option<Members>> {
        let name = match self {
            Self::Wave(domain, domain_of) => {
                return wave_members::next(db, domain, *domain_of, after, after_event).await;
            }
            Self::Account(name) => name.clone(),
        };
        let is_suspended = accounts::name.eq(name).and(accounts::suspended_at.is_not_null());
        let account = accounts::table.filter(is_suspended).select(accounts::id);
        let Some(id) = db.first::<_, i64>(account).await? else { return Ok(None) };
        let own = links::table.filter(links::account_id.eq(id).and(links::id.gt(after.1)));
        let ids: Vec<i64> =
            db.load(own.order(links::id).limit(LIST_LENGTH as i64).select(links::id)).await?;
        let next = ids.get(LIST_LENGTH - 1).map(|id| (String::new(), *id));
        Ok(Some((ids, next)))
    }

    /// Says how many lost the hold, and whether to go on.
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
