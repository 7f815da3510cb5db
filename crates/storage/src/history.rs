//! What has happened to each link.

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Action, Cause};

use crate::database::{Connection, Insert};
use crate::error::Result;
use crate::schema::{events, named, time};
use crate::{LinkId, Store, changes};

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
    /// Who or what did it.
    pub cause: Cause,
    /// The host or page concerned, or the values of an edit.
    pub detail: String,
}

pub(crate) struct Event {
    pub(crate) link: LinkId,
    pub(crate) action: Action,
    pub(crate) cause: Cause,
    pub(crate) detail: String,
}

impl Store {
    /// A link's latest 1,000 events, oldest first.
    pub async fn history(&self, link: LinkId) -> Result<Vec<EventRecord>> {
        let query = events::table
            .filter(events::link_id.eq(link.0))
            .order(events::id.desc())
            .limit(SHOWN)
            .select((events::created_at, events::action, events::cause, events::detail));
        let rows: Vec<(i64, String, String, String)> =
            self.database.read(move |db| db.load(query)).await?;
        let events = rows.into_iter().rev().map(|(at, action, cause, detail)| {
            Ok(EventRecord { at: time(at), action: named(&action)?, cause: named(&cause)?, detail })
        });
        events.collect()
    }
}

/// Every change to a link goes through here, so none escapes its history or the change feed.
pub(crate) async fn record(db: &mut Connection, events: &[Event], now: Timestamp) -> Result<()> {
    Insert { into: "events (link_id, action, cause, detail, created_at)", then: "" }
        .run(db, events, |event| {
            let [action, cause] = [event.action.as_str(), event.cause.as_str()].map(Into::into);
            [event.link.0.into(), action, cause, event.detail.as_str().into(), now.into()]
        })
        .await?;
    changes::announce(db, &events.iter().map(|event| event.link).collect::<Vec<_>>()).await
}
