//! Reading and editing links.

use diesel::dsl::{self, exists, not};
use diesel::prelude::*;
use diesel::sql_types::Text;
use jiff::Timestamp;
use shorthop_domain::{Action, Cause, Code, Destination, LinkState};

use crate::database::{LIST_LENGTH, one_of};
use crate::error::Result;
use crate::history::{self, Event};
use crate::hosts::host_key;
use crate::schema::{click_totals, count, holds, links, time};
use crate::{AccountId, Store, changes};

/// A link's row. Later links have larger ids.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct LinkId(pub i64);

/// A link in any state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the columns")]
pub struct LinkRecord {
    pub id: LinkId,
    pub code: String,
    pub url: String,
    pub account: Option<AccountId>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// Whether any cause holds it disabled.
    pub held: bool,
    /// Clicks by people.
    pub clicks: u64,
}

/// Just what a redirect needs of a link.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of a `LinkRecord`")]
pub struct Target {
    /// The code in lower case.
    pub key: String,
    pub id: LinkId,
    pub url: String,
    pub expires_at: Option<Timestamp>,
    pub held: bool,
}

/// What an owner changes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkEdit {
    /// The new destination.
    pub destination: Option<Destination>,
    /// The new expiry; `Some(None)` removes it.
    pub expires_at: Option<Option<Timestamp>>,
}

impl LinkRecord {
    /// What a visitor finds at `now`.
    pub fn state(&self, now: Timestamp) -> LinkState {
        LinkState::at(now, self.held, self.expires_at)
    }
}

impl Store {
    /// The link with this code, in any letter case.
    pub async fn link(&self, code: &Code) -> Result<Option<LinkRecord>> {
        let query = records().filter(links::code_key.eq(code.key()));
        Ok(self.database.read(move |db| db.first(query)).await?.map(record))
    }

    /// The links that have one of these lower-case codes, in no order.
    pub async fn targets(&self, keys: Vec<String>) -> Result<Vec<Target>> {
        let columns = (links::code_key, links::id, links::url, links::expires_at, is_held());
        let query = links::table.filter(one_of(links::code_key, &keys)).select(columns);
        let rows: Vec<(_, _, _, Option<i64>, _)> =
            self.database.read(move |db| db.load(query)).await?;
        let targets = rows.into_iter().map(|(key, id, url, expires_at, held)| Target {
            key,
            id: LinkId(id),
            url,
            expires_at: expires_at.map(time),
            held,
        });
        Ok(targets.collect())
    }

    /// The links with these ids, in no order.
    pub async fn links(&self, ids: &[LinkId]) -> Result<Vec<LinkRecord>> {
        let mut found = Vec::with_capacity(ids.len());
        for chunk in ids.chunks(LIST_LENGTH) {
            let ids: Vec<i64> = chunk.iter().map(|id| id.0).collect();
            let query = records().filter(links::id.eq_any(ids));
            found.extend(
                self.database.read(move |db| db.load(query)).await?.into_iter().map(record),
            );
        }
        Ok(found)
    }

    /// Up to `limit` links older than `before`, newest first, whose code or URL contains `search`.
    ///
    /// With an account, only its own, and not those that it deleted.
    pub async fn list_links(
        &self,
        account: Option<AccountId>,
        search: &str,
        before: Option<LinkId>,
        limit: u32,
    ) -> Result<Vec<LinkRecord>> {
        // PostgreSQL's text cannot hold NUL, and no link does.
        if search.contains('\0') {
            return Ok(Vec::new());
        }
        let escaped = search.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let pattern = format!("%{}%", escaped.to_ascii_lowercase());
        let in_code = links::code_key.like(pattern.clone()).escape('!');
        let query = records()
            .filter(links::id.lt(before.map_or(i64::MAX, |id| id.0)))
            .filter(in_code.or(lower(links::url).like(pattern).escape('!')))
            .order(links::id.desc())
            .limit(limit.into());
        let rows = self.database.read(move |db| match account {
            Some(account) => {
                let deleted = holds_of_link().filter(holds::cause.eq(Cause::Owner.as_str()));
                db.load(query.filter(links::account_id.eq(account.0)).filter(not(exists(deleted))))
            }
            None => db.load(query),
        });
        Ok(rows.await?.into_iter().map(record).collect())
    }

    /// Changes a link and records that in its history. `None` if any cause holds it.
    pub async fn edit_link(&self, id: LinkId, edit: LinkEdit) -> Result<Option<LinkRecord>> {
        let now = self.now();
        self.database
            .write(move |db| {
                Box::pin(async move {
                    changes::lock(db).await?;
                    let found = db.first(records().filter(links::id.eq(id.0))).await?.map(record);
                    let Some(mut link) = found.filter(|link| !link.held) else { return Ok(None) };
                    let row = links::table.find(id.0);
                    let event =
                        |action, detail| Event { link: id, action, cause: Cause::Owner, detail };
                    let mut events = Vec::new();
                    if let Some(new) = edit.destination.filter(|new| new.as_str() != link.url) {
                        events.push(event(Action::Edited, format!("{} to {new}", link.url)));
                        link.url = new.to_string();
                        let columns = (
                            links::url.eq(link.url.clone()),
                            links::host_key.eq(host_key(new.host())),
                        );
                        db.execute(diesel::update(row).set(columns)).await?;
                    }
                    if let Some(new) = edit.expires_at.filter(|new| *new != link.expires_at) {
                        let detail = new.map_or("never".to_owned(), |time| time.to_string());
                        events.push(event(Action::ExpiryChanged, detail));
                        let millis = new.map(Timestamp::as_millisecond);
                        link.expires_at = millis.map(time);
                        db.execute(diesel::update(row).set(links::expires_at.eq(millis))).await?;
                    }
                    if !events.is_empty() {
                        db.execute(end_reuse(id)).await?;
                    }
                    history::record(db, &events, now).await?;
                    Ok(Some(link))
                })
            })
            .await
    }
}

diesel::define_sql_function!(fn lower(text: Text) -> Text);

pub(crate) type Row = (i64, String, String, Option<i64>, i64, Option<i64>, bool, Option<i64>);

/// All links, as [`Row`]s.
#[dsl::auto_type]
pub(crate) fn records() -> _ {
    let held: is_held = is_held();
    links::table.left_join(click_totals::table).select((
        links::id,
        links::code,
        links::url,
        links::account_id,
        links::created_at,
        links::expires_at,
        held,
        click_totals::clicks.nullable(),
    ))
}

pub(crate) fn record(row: Row) -> LinkRecord {
    let (id, code, url, account, created_at, expires_at, held, clicks) = row;
    LinkRecord {
        id: LinkId(id),
        code,
        url,
        account: account.map(AccountId),
        created_at: time(created_at),
        expires_at: expires_at.map(time),
        held,
        clicks: clicks.map_or(0, count),
    }
}

/// From now on, shortening this link's destination makes a new link.
#[dsl::auto_type(no_type_alias)]
pub(crate) fn end_reuse(id: LinkId) -> _ {
    let (id, none): (i64, Option<Vec<u8>>) = (id.0, None);
    dsl::update(links::table.find(id)).set(links::reuse_digest.eq(none))
}

#[dsl::auto_type]
fn holds_of_link() -> _ {
    holds::table.filter(holds::link_id.eq(links::id)).select(holds::link_id)
}

#[dsl::auto_type]
fn is_held() -> _ {
    let holds: holds_of_link = holds_of_link();
    dsl::exists(holds)
}
