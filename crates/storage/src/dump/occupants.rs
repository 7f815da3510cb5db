//! Which stored links have the places that arriving ones want.
//!
//! Of links whose codes differ only in case, the first to arrive has the [key](Code::key) that they
//! share, and the others have their [exact keys](Code::exact_key). So no new link can hide them.

use std::collections::HashMap;

use diesel::prelude::*;
use shorthop_domain::{Code, LinkOptions};

use crate::database::{Connection, LIST_LENGTH};
use crate::error::Result;
use crate::links::is_exact;
use crate::schema::links;
use crate::{AccountId, LinkId, changes};

/// A link that is in the way.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupant {
    pub code: String,
    pub url: String,
    pub account: Option<AccountId>,
    /// Whether it answers only to its exact spelling.
    pub is_exact: bool,
}

/// What a link finds where its code belongs.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Free,
    /// It is free for a link that answers only to its exact spelling, as the others there do.
    FreeIfExact,
    Taken(Occupant),
}

/// By key.
#[derive(Default)]
pub(super) struct Occupants(HashMap<String, Occupant>);

impl Occupants {
    pub(super) async fn load(db: &mut Connection, codes: &[Code]) -> Result<Self> {
        let mut found = Self::default();
        found.add_rows(db, codes.iter().map(Code::key).collect()).await?;
        if found.0.values().any(|it| it.is_exact) {
            let beside = codes.iter().filter(|code| found.place(code) == Place::FreeIfExact);
            found.add_rows(db, beside.map(Code::exact_key).collect()).await?;
        }
        Ok(found)
    }

    pub(super) fn place(&self, code: &Code) -> Place {
        match self.0.get(&code.key()) {
            None => Place::Free,
            Some(first) if first.is_exact && first.code != code.as_str() => {
                self.0.get(&code.exact_key()).cloned().map_or(Place::FreeIfExact, Place::Taken)
            }
            Some(link) => Place::Taken(link.clone()),
        }
    }

    pub(super) fn add(&mut self, key: String, link: Occupant) {
        self.0.insert(key, link);
    }

    async fn add_rows(&mut self, db: &mut Connection, keys: Vec<String>) -> Result<()> {
        type Row = (String, String, String, Option<i64>, Option<String>);
        let columns = (links::code_key, links::code, links::url, links::account_id, links::options);
        for chunk in keys.chunks(LIST_LENGTH) {
            let query = links::table.filter(links::code_key.eq_any(chunk)).select(columns);
            for (key, code, url, account, options) in db.load::<_, Row>(query).await? {
                let is_exact = is_exact(options.as_deref());
                self.add(key, Occupant { code, url, account: account.map(AccountId), is_exact });
            }
        }
        Ok(())
    }
}

/// Has the link with the key of `code` answer only to its own spelling. `false` if that is the one
/// of `code`. The caller holds the lock on changes.
pub(super) async fn make_room_for(db: &mut Connection, code: &Code) -> Result<bool> {
    let row = links::table.filter(links::code_key.eq(code.key()));
    let found = db.first(row.select((links::id, links::code, links::options))).await?;
    let Some((id, spelling, column)): Option<(i64, String, Option<String>)> = found else {
        return Ok(false);
    };
    let options = LinkOptions::from_columns(None, column.as_deref());
    let Some(mut options) = options.ok().filter(|_| spelling != code.as_str()) else {
        return Ok(false);
    };
    if options.only_spelling.replace(spelling).is_none() {
        let columns =
            (links::options.eq(options.to_column()), links::reuse_digest.eq(None::<Vec<u8>>));
        db.execute(diesel::update(links::table.find(id)).set(columns)).await?;
        changes::announce(db, &[LinkId(id)]).await?;
    }
    Ok(true)
}
