//! Reading what has happened to each link, and who did it.

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Action, Actor, Cause, Via};

use crate::database::Insert;
use crate::error::Result;
use crate::schema::{events, named, time};
use crate::{LinkId, LinkRecord, Store};

/// The most entries of one link's history that are read.
const SHOWN: i64 = 1000;

/// An entry in a link's history.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventRecord {
    /// When it happened.
    pub at: Timestamp,
    /// What happened.
    pub action: Action,
    /// The cause of the hold, or for an edit whether the owner or the operator made it.
    pub cause: Cause,
    /// The host or page concerned, or the values of an edit.
    pub detail: String,
    /// Who did it; `None` for a background job, or if that was not recorded.
    #[doc(hidden)]
    pub actor: Option<Actor>,
    /// Which of the actor's members or keys did it; `None` also for an account's main key.
    #[doc(hidden)]
    pub via: Option<Via>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Queryable)]
pub(crate) struct EventRow {
    created_at: i64,
    action: String,
    cause: String,
    detail: String,
    actor: Option<String>,
    via: Option<String>,
}

pub(crate) const COLUMNS: (
    events::created_at,
    events::action,
    events::cause,
    events::detail,
    events::actor,
    events::via,
) = (events::created_at, events::action, events::cause, events::detail, events::actor, events::via);

pub(crate) const INSERT: Insert<7> =
    Insert { into: "events (link_id, action, cause, detail, created_at, actor, via)", then: "" };

impl Store {
    /// A link's latest 1,000 events, oldest first.
    pub async fn history(&self, link: LinkId) -> Result<Vec<EventRecord>> {
        let query = events::table
            .filter(events::link_id.eq(link.0))
            .order(events::id.desc())
            .limit(SHOWN)
            .select(COLUMNS);
        let rows: Vec<EventRow> = self.database.read(move |db| db.load(query)).await?;
        rows.into_iter().rev().map(EventRow::into_record).collect()
    }
}

#[doc(hidden)]
impl LinkRecord {
    /// The URLs that its history says it has had. One may be there more than once.
    pub async fn former_urls(&self, store: &Store) -> Result<Vec<String>> {
        self.urls_in(store, &[Action::Edited, Action::OptionsChanged], Timestamp::MIN).await
    }

    /// The same for its options alone, from a time on, and oldest first.
    pub async fn option_urls_since(&self, store: &Store, since: Timestamp) -> Result<Vec<String>> {
        self.urls_in(store, &[Action::OptionsChanged], since).await
    }

    async fn urls_in(
        &self,
        store: &Store,
        edits: &[Action],
        since: Timestamp,
    ) -> Result<Vec<String>> {
        let query = events::table
            .filter(
                events::link_id.eq(self.id.0).and(events::created_at.ge(since.as_millisecond())),
            )
            .filter(events::action.eq_any(Vec::from_iter(edits.iter().map(|it| it.as_str()))))
            .order(events::id)
            .select(events::detail);
        let details: Vec<String> = store.database.read(move |db| db.load(query)).await?;
        let words = details.iter().flat_map(|detail| detail.split(' '));
        Ok(words.filter(|word| word.starts_with("http")).map(str::to_owned).collect())
    }
}

impl EventRow {
    pub(crate) fn into_record(self) -> Result<EventRecord> {
        Ok(EventRecord {
            at: time(self.created_at),
            action: named(&self.action)?,
            cause: named(&self.cause)?,
            detail: self.detail,
            actor: self.actor.as_deref().map(named).transpose()?,
            via: self.via.as_deref().map(named).transpose()?,
        })
    }
}
