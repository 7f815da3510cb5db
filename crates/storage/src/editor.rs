//! Changing links in someone's name: the lock that every change takes, and whom it then tells.

use diesel::prelude::*;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use shorthop_domain::{Action, Actor, Cause, Via};

use crate::database::{Connection, LIST_LENGTH, Value};
use crate::error::Result;
use crate::links::is_erased;
use crate::schema::events;
use crate::{LinkId, Store, changes, history, history_bound, teams, webhooks};

/// Changes links in one actor's name. Every change goes through one, so none escapes the history or
/// the change feed.
#[doc(hidden)]
#[derive(Debug)]
pub struct Editor<'a> {
    pub(crate) store: &'a Store,
    actor: Option<Actor>,
    via: Option<Via>,
}

/// Who is making a transaction's changes, and when.
pub(crate) struct Author {
    actor: Option<Actor>,
    via: Option<Via>,
    pub(crate) now: Timestamp,
}

/// One change, as the history will have it.
pub(crate) struct Event {
    pub(crate) link: LinkId,
    pub(crate) action: Action,
    pub(crate) cause: Cause,
    pub(crate) detail: String,
}

impl Store {
    /// Changes links in the name of `actor`, or of nobody in particular.
    #[doc(hidden)]
    pub fn editor(&self, actor: Option<Actor>) -> Editor<'_> {
        Editor { store: self, actor, via: None }
    }
}

impl Editor<'_> {
    /// Also names the actor's member or key.
    #[must_use]
    pub fn via(self, via: Option<Via>) -> Self {
        Self { via, ..self }
    }

    /// Whether it acts for the account that owns the links, and not for the operator.
    pub fn is_owner(&self) -> bool {
        matches!(self.actor, Some(Actor::Owner(_)))
    }

    /// Where the history of all links ends now, for [`Self::sign_sweep`].
    pub async fn latest_event(&self) -> Result<i64> {
        self.store.database.read(|db| Box::pin(latest_event(db))).await
    }

    /// Adds a note to a link's history. `false` if the link is erased.
    pub async fn note(&self, link: LinkId, text: &str) -> Result<bool> {
        let note =
            Event { link, action: Action::Noted, cause: Cause::Operator, detail: text.into() };
        self.write(move |db, author| {
            Box::pin(async move {
                if is_erased(db, link).await? {
                    return Ok(false);
                }
                author.record(db, &[note]).await?;
                history_bound::trim(db, link, Action::Noted).await.map(|()| true)
            })
        })
        .await
    }

    /// Names the actor in what a background sweep did to these links after the event `after`. The
    /// sweep starts on the same links as whoever changed a rule, and cannot know who that was.
    pub async fn sign_sweep(
        &self,
        after: i64,
        (action, cause): (Action, Cause),
        links: &[LinkId],
    ) -> Result<()> {
        for chunk in links.chunks(LIST_LENGTH) {
            let unsigned = events::table
                .filter(events::link_id.eq_any(Vec::from_iter(chunk.iter().map(|link| link.0))))
                .filter(events::id.gt(after).and(events::actor.is_null()))
                .filter(events::action.eq(action.as_str()).and(events::cause.eq(cause.as_str())));
            let query = unsigned.select(events::id);
            let ids: Vec<i64> = self.store.database.read(move |db| db.load(query)).await?;
            if !ids.is_empty() {
                let update = diesel::update(events::table.filter(events::id.eq_any(ids)));
                let signed = self.write(move |db, author| {
                    let (actor, via) = author.columns();
                    db.execute(update.set((events::actor.eq(actor), events::via.eq(via))))
                });
                signed.await?;
            }
        }
        Ok(())
    }

    /// Runs the only transaction that is changing links.
    pub(crate) async fn write<T, W>(&self, work: W) -> Result<T>
    where
        T: Send + 'static,
        W: for<'c> FnOnce(&'c mut Connection, &'c Author) -> BoxFuture<'c, Result<T>>,
        W: Send + 'static,
    {
        let (actor, via) = (self.actor.clone(), self.via.clone());
        let mut author = Author { actor, via, now: self.store.now() };
        let written = self.store.database.write(move |db| {
            Box::pin(async move {
                changes::lock(db).await?;
                // A change that was under way must not write back the address of an erased member.
                if let (Some(actor), Some(Via::Member(email))) = (&author.actor, &author.via)
                    && !teams::has_member(db, actor.name(), email).await?
                {
                    author.via = Some(Via::FormerMember);
                }
                work(db, &author).await
            })
        });
        Box::pin(written).await
    }
}

pub(crate) async fn latest_event(db: &mut Connection) -> Result<i64> {
    let query = events::table.select(events::id).order(events::id.desc()).limit(1);
    Ok(db.first(query).await?.unwrap_or(0))
}

impl Author {
    /// The cause that an edit is recorded under.
    pub(crate) fn cause(&self) -> Cause {
        match self.actor {
            Some(Actor::Operator | Actor::Admin(_)) => Cause::Operator,
            Some(Actor::Owner(_)) | None => Cause::Owner,
        }
    }

    fn columns(&self) -> (Option<String>, Option<String>) {
        (self.actor.as_ref().map(Actor::to_string), self.via.as_ref().map(Via::to_string))
    }

    /// Adds changes that have been made to the history, and tells every node and webhook.
    pub(crate) async fn record(&self, db: &mut Connection, events: &[Event]) -> Result<()> {
        let (actor, via) = self.columns();
        history::INSERT
            .run(db, events, |event| {
                let [action, cause, detail] =
                    [event.action.as_str(), event.cause.as_str(), &event.detail].map(Value::from);
                let [actor, via] = [&actor, &via].map(|text| Value::Text(text.as_deref()));
                [event.link.0.into(), action, cause, detail, self.now.into(), actor, via]
            })
            .await?;
        let links = Vec::from_iter(events.iter().map(|event| event.link));
        let watched = changes::announce(db, &links).await?;
        let is_by_owner = matches!(self.actor, Some(Actor::Owner(_)));
        webhooks::tell_of_changes(db, events, watched, is_by_owner, self.now).await
    }
}
