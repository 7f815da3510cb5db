//! Inserting many finished links, and finding what stands in their way.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Code, Destination};

use crate::create::placing::INSERT;
use crate::database::{Connection, Insert, LIST_LENGTH, Value};
use crate::error::Result;
use crate::hosts::host_key;
use crate::schema::links;

pub(super) type Digest = [u8; 32];

pub(super) struct LinkRow {
    pub(super) code: Code,
    pub(super) key: String,
    pub(super) destination: Destination,
    pub(super) digest: Option<Digest>,
    pub(super) account: Option<i64>,
    pub(super) created_at: Timestamp,
    pub(super) expires_at: Option<Timestamp>,
    /// Clicks by people, and visits by bots.
    pub(super) totals: [u64; 2],
}

/// Inserts the rows in order, with their totals. Each gets its id, or `None` if it did not fit.
pub(super) async fn insert(db: &mut Connection, rows: &[LinkRow]) -> Result<Vec<Option<i64>>> {
    let (mut ids, mut totals) = (Vec::with_capacity(rows.len()), Vec::new());
    for chunk in rows.chunks(LIST_LENGTH) {
        let chunk: Vec<_> = chunk.iter().map(|it| (it, host_key(it.destination.host()))).collect();
        let inserted = INSERT.returning(db, &chunk, |(row, host_key)| {
            [
                row.code.as_str().into(),
                row.key.as_str().into(),
                row.destination.as_str().into(),
                host_key.as_str().into(),
                Value::Bytes(row.digest.as_ref().map(Digest::as_slice)),
                Value::Integer(row.account),
                row.created_at.into(),
                Value::Integer(row.expires_at.map(Timestamp::as_millisecond)),
            ]
        });
        let mut by_key: HashMap<_, _> =
            inserted.await?.into_iter().map(|it| (it.1, it.0)).collect();
        for (row, _) in &chunk {
            let id = by_key.remove(&row.key);
            let counted = id.filter(|_| row.totals != [0, 0]);
            totals.extend(counted.map(|id| [id, row.totals[0] as i64, row.totals[1] as i64]));
            ids.push(id);
        }
    }
    Insert { into: "click_totals (link_id, clicks, bots)", then: "" }
        .run(db, &totals, |total| total.map(Value::from))
        .await?;
    Ok(ids)
}

/// The destination of each link that has one of these lower-case codes.
pub(super) async fn urls(
    db: &mut Connection,
    keys: Vec<String>,
) -> Result<HashMap<String, String>> {
    let mut found = HashMap::new();
    for chunk in keys.chunks(LIST_LENGTH) {
        let query = links::table.filter(links::code_key.eq_any(chunk));
        found.extend(
            db.load::<_, (String, String)>(query.select((links::code_key, links::url))).await?,
        );
    }
    Ok(found)
}

/// Those of `digests` that some link has.
pub(super) async fn in_use(db: &mut Connection, digests: Vec<Digest>) -> Result<HashSet<Digest>> {
    let mut found = HashSet::new();
    for chunk in digests.chunks(LIST_LENGTH) {
        let chunk: Vec<&[u8]> = chunk.iter().map(Digest::as_slice).collect();
        let query = links::table.filter(links::reuse_digest.eq_any(chunk));
        let rows: Vec<Vec<u8>> =
            db.load(query.select(links::reuse_digest.assume_not_null())).await?;
        found.extend(rows.into_iter().filter_map(|digest| Digest::try_from(digest).ok()));
    }
    Ok(found)
}
