//! Links, and reading them.

mod edit;
mod insert;
mod row;
mod targets;

use diesel::dsl::{self, exists, not};
use diesel::prelude::*;
use diesel::sql_types::Text;
use jiff::Timestamp;
use shorthop_domain::{Cause, Code, Link, LinkOptions, LinkState};

pub use self::edit::{LinkEdit, Revision};
pub(crate) use self::insert::{NewLink, insert};
use self::row::holds_of_link;
pub(crate) use self::row::{StoredLink, stored_columns, stored_links};
pub use self::targets::Target;
use crate::database::LIST_LENGTH;
use crate::error::Result;
use crate::schema::{holds, links};
use crate::{AccountId, Store};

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
    /// All its options, of which `expires_at` above is a copy.
    #[doc(hidden)]
    pub options: LinkOptions,
}

impl LinkRecord {
    /// What a visitor finds at `now`.
    pub fn state(&self, now: Timestamp) -> LinkState {
        self.as_link().state(now)
    }

    #[doc(hidden)]
    pub fn as_link(&self) -> Link<'_> {
        Link { url: &self.url, held: self.held, options: &self.options }
    }

    /// Everywhere that it can lead.
    #[doc(hidden)]
    pub fn urls(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.url.as_str()).chain(self.options.urls().map(|(_, url)| url))
    }
}

impl Store {
    /// The link with this code, in any letter case.
    pub async fn link(&self, code: &Code) -> Result<Option<LinkRecord>> {
        let query = stored_links().filter(links::code_key.eq(code.key()));
        let found = self.database.read(move |db| db.first::<_, StoredLink>(query)).await?;
        Ok(found.map(Into::into))
    }

    /// The links with these ids, in no order.
    pub async fn links(&self, ids: &[LinkId]) -> Result<Vec<LinkRecord>> {
        let mut found = Vec::with_capacity(ids.len());
        for chunk in ids.chunks(LIST_LENGTH) {
            let ids: Vec<i64> = chunk.iter().map(|id| id.0).collect();
            let query = stored_links().filter(links::id.eq_any(ids));
            let rows: Vec<StoredLink> = self.database.read(move |db| db.load(query)).await?;
            found.extend(rows.into_iter().map(Into::into));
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
        let query = stored_links()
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
        let rows: Vec<StoredLink> = rows.await?;
        Ok(rows.into_iter().map(Into::into).collect())
    }
}

diesel::define_sql_function!(fn lower(text: Text) -> Text);

/// From now on, shortening this link's destination makes a new link.
#[dsl::auto_type(no_type_alias)]
pub(crate) fn end_reuse(id: LinkId) -> _ {
    let (id, none): (i64, Option<Vec<u8>>) = (id.0, None);
    dsl::update(links::table.find(id)).set(links::reuse_digest.eq(none))
}
