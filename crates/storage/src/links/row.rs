//! A link's row: the one shape in which links are read, inserted and updated.

use diesel::dsl;
use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{
    Code, Destination, ERASED_URL, LinkLabels, LinkOptions, UnknownOptions, fold_case,
};

use super::{LinkId, LinkRecord};
use crate::AccountId;
use crate::database::{Insert, Value};
use crate::hosts::host_key;
use crate::schema::{click_totals, count, holds, links, time};
use crate::tags::Names;

/// Every column but the id.
#[derive(Clone, Debug, Queryable, AsChangeset)]
#[diesel(table_name = links, treat_none_as_null = true)]
pub(crate) struct LinkRow {
    pub(crate) code: String,
    pub(crate) code_key: String,
    pub(crate) url: String,
    host_key: String,
    pub(crate) reuse_digest: Option<Vec<u8>>,
    pub(crate) account_id: Option<i64>,
    pub(crate) created_at: i64,
    expires_at: Option<i64>,
    options: Option<String>,
    pub(crate) title: Option<String>,
    title_key: Option<String>,
}

/// A row, with what other tables say about it.
#[derive(Debug, Queryable)]
pub(crate) struct StoredLink {
    pub(crate) id: i64,
    pub(crate) row: LinkRow,
    pub(crate) held: bool,
    pub(crate) clicks: Option<i64>,
    pub(crate) bots: Option<i64>,
    /// As [`Names`] gives them.
    pub(crate) tags: Option<String>,
}

impl LinkRow {
    pub(super) const INSERT: Insert<11> = Insert {
        into: "links (code, code_key, url, host_key, reuse_digest, account_id, created_at, \
            expires_at, options, title, title_key)",
        then: "ON CONFLICT DO NOTHING RETURNING id, code_key",
    };

    /// A plain link without an owner, which is never handed out again.
    pub(super) fn new(code: &Code, destination: &Destination, created_at: Timestamp) -> Self {
        let mut row = Self::erased(code.to_string(), code.key(), created_at.as_millisecond());
        row.set_destination(destination);
        row
    }

    /// All that is left of an erased link, but for its owner.
    pub(super) fn erased(code: String, code_key: String, created_at: i64) -> Self {
        Self {
            code,
            code_key,
            url: ERASED_URL.to_owned(),
            host_key: String::new(),
            reuse_digest: None,
            account_id: None,
            created_at,
            expires_at: None,
            options: None,
            title: None,
            title_key: None,
        }
    }

    pub(super) fn erase(&mut self) {
        let erased = Self::erased(self.code.clone(), self.code_key.clone(), self.created_at);
        let only_spelling = self.options().unwrap_or_default().only_spelling;
        *self = Self { account_id: self.account_id, ..erased };
        // Without it, the link would hide those whose codes differ from its own in case.
        self.set_options(&LinkOptions { only_spelling, ..LinkOptions::NONE });
    }

    /// The values for [`Self::INSERT`].
    pub(super) fn values(&self) -> [Value<'_>; 11] {
        [
            self.code.as_str().into(),
            self.code_key.as_str().into(),
            self.url.as_str().into(),
            self.host_key.as_str().into(),
            Value::Bytes(self.reuse_digest.as_deref()),
            Value::Integer(self.account_id),
            self.created_at.into(),
            Value::Integer(self.expires_at),
            Value::Text(self.options.as_deref()),
            Value::Text(self.title.as_deref()),
            Value::Text(self.title_key.as_deref()),
        ]
    }

    pub(crate) fn full_code(&self) -> Code {
        Code::from_stored(Code::domain_in_key(&self.code_key).as_ref(), &self.code)
    }

    pub(crate) fn set_code(&mut self, code: &Code) {
        (self.code, self.code_key) = (code.to_string(), code.key());
    }

    pub(super) fn set_destination(&mut self, destination: &Destination) {
        (self.url, self.host_key) = (destination.to_string(), host_key(destination.host()));
    }

    pub(super) fn set_options(&mut self, options: &LinkOptions) {
        self.expires_at = options.expires_at.map(Timestamp::as_millisecond);
        self.options = options.to_column();
    }

    pub(super) fn set_title(&mut self, title: Option<String>) {
        (self.title_key, self.title) = (title.as_deref().map(fold_case), title);
    }

    pub(crate) fn options(&self) -> Result<LinkOptions, UnknownOptions> {
        LinkOptions::from_columns(self.expires_at.map(time), self.options.as_deref())
    }

    pub(crate) fn is_exact(&self) -> bool {
        is_exact(self.options.as_deref())
    }
}

/// Whether a link with this `options` column answers only to its code's exact spelling.
pub(crate) fn is_exact(options: Option<&str>) -> bool {
    LinkOptions::from_columns(None, options).is_ok_and(|it| it.only_spelling.is_some())
}

impl From<StoredLink> for LinkRecord {
    fn from(link: StoredLink) -> Self {
        let (held, options) = closed_if_unknown(link.held, link.row.options());
        Self {
            id: LinkId(link.id),
            domain: Code::domain_in_key(&link.row.code_key),
            code: link.row.code,
            url: link.row.url,
            account: link.row.account_id.map(AccountId),
            created_at: time(link.row.created_at),
            expires_at: options.expires_at,
            held,
            clicks: link.clicks.map_or(0, count),
            options,
            labels: LinkLabels { title: link.row.title, tags: Names::read(link.tags.as_deref()) },
        }
    }
}

/// A link whose options only a newer version can read counts as held, and fails no other link.
pub(super) fn closed_if_unknown(
    held: bool,
    options: Result<LinkOptions, UnknownOptions>,
) -> (bool, LinkOptions) {
    (held || options.is_err(), options.unwrap_or_default())
}

/// All links, as [`StoredLink`]s.
#[dsl::auto_type]
pub(crate) fn stored_links() -> _ {
    let columns: stored_columns<Names> = stored_columns(Names);
    links::table.left_join(click_totals::table).select(columns)
}

/// The columns of a [`StoredLink`], for a join of the links with their totals.
#[dsl::auto_type]
pub(crate) fn stored_columns<T>(tags: T) -> _ {
    let held: is_held = is_held();
    let row = (
        links::code,
        links::code_key,
        links::url,
        links::host_key,
        links::reuse_digest,
        links::account_id,
        links::created_at,
        links::expires_at,
        links::options,
        links::title,
        links::title_key,
    );
    (links::id, row, held, click_totals::clicks.nullable(), click_totals::bots.nullable(), tags)
}

#[dsl::auto_type]
fn holds_of_link() -> _ {
    holds::table.filter(holds::link_id.eq(links::id)).select(holds::link_id)
}

#[dsl::auto_type]
pub(super) fn is_held() -> _ {
    let holds: holds_of_link = holds_of_link();
    dsl::exists(holds)
}
