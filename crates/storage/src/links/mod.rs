//! Links, and reading them.

mod edit;
mod erase;
mod insert;
mod list;
mod numbered;
mod row;
mod targets;
mod transfer;
mod walk;

use std::collections::BTreeMap;

use diesel::dsl;
use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Code, DomainName, ERASED_URL, Link, LinkLabels, LinkOptions, LinkState};

pub use self::edit::{LinkEdit, Revision};
pub(crate) use self::erase::{erased_between, is_erased};
pub(crate) use self::insert::{NewLink, insert};
pub use self::list::{LinkQuery, Position};
pub use self::numbered::Numbered;
pub(crate) use self::row::{StoredLink, is_exact, stored_columns, stored_links};
pub use self::targets::Target;
pub(crate) use self::walk::on_domain;
use crate::database::{Connection, LIST_LENGTH};
use crate::error::Result;
use crate::schema::links;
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
    #[doc(hidden)]
    pub labels: LinkLabels,
    #[doc(hidden)]
    pub domain: Option<DomainName>,
}

impl LinkRecord {
    /// What a visitor finds at `now`.
    pub fn state(&self, now: Timestamp) -> LinkState {
        self.as_link().state(now)
    }

    #[doc(hidden)]
    pub fn as_link(&self) -> Link<'_> {
        Link { url: &self.url, held: self.held, clicks: self.clicks, options: &self.options }
    }

    /// Its code together with its domain.
    #[doc(hidden)]
    pub fn full_code(&self) -> Code {
        Code::from_stored(self.domain.as_ref(), &self.code)
    }

    #[doc(hidden)]
    pub fn is_erased(&self) -> bool {
        self.url == ERASED_URL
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
        by_code(code, |key| {
            let query = stored_links().filter(links::code_key.eq(key));
            self.database.read(move |db| db.first(query))
        })
        .await
    }

    /// The links with these ids, in no order.
    pub async fn links(&self, ids: &[LinkId]) -> Result<Vec<LinkRecord>> {
        let mut found = Vec::with_capacity(ids.len());
        for chunk in ids.chunks(LIST_LENGTH) {
            let ids = chunk.iter().map(|id| id.0).collect();
            let rows = self.database.read(move |db| Box::pin(load(db, ids))).await?;
            found.extend(rows.into_values().map(Into::into));
        }
        Ok(found)
    }
}

/// The link that `code` names, given how to find the row with a key.
async fn by_code<F: Future<Output = Result<Option<StoredLink>>>>(
    code: &Code,
    with_key: impl Fn(String) -> F,
) -> Result<Option<LinkRecord>> {
    Ok(match with_key(code.key()).await?.map(LinkRecord::from) {
        Some(link) if !link.options.answers_to(code) => {
            Box::pin(with_key(code.exact_key())).await?.map(LinkRecord::from)
        }
        link => link,
    })
}

/// The links with these ids, by id.
pub(crate) async fn load(db: &mut Connection, ids: Vec<i64>) -> Result<BTreeMap<i64, StoredLink>> {
    let rows: Vec<StoredLink> = db.load(stored_links().filter(links::id.eq_any(ids))).await?;
    Ok(rows.into_iter().map(|link| (link.id, link)).collect())
}

/// From now on, shortening this link's destination makes a new link.
#[dsl::auto_type(no_type_alias)]
pub(crate) fn end_reuse(id: LinkId) -> _ {
    let (id, none): (i64, Option<Vec<u8>>) = (id.0, None);
    dsl::update(links::table.find(id)).set(links::reuse_digest.eq(none))
}
