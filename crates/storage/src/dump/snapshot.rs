//! Reading a whole database as of one moment, a page at a time.

use std::collections::HashMap;

use diesel::prelude::*;
use tokio::sync::mpsc::Sender;

use super::attached::{Cursor, Table};
use super::{Link, Record, settings};
use crate::Store;
use crate::database::Connection;
use crate::error::{Error, Result};
use crate::schema::{click_totals, count, links, time};

/// The rows of one query, and the records of one message.
pub(super) const PAGE: usize = 1000;

/// How much of a database is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// All that lasts.
    Everything,
    /// The same without history, daily clicks and reports.
    LinkStates,
}

impl Store {
    /// Sends the database's records, links last and in the order of their ids.
    ///
    /// The order is the same on both databases. Dropping the receiver ends it with an error.
    pub async fn dump(&self, extent: Extent, pages: Sender<Vec<Record>>) -> Result<()> {
        self.fold_clicks().await?;
        self.database.snapshot(move |db| Box::pin(send_all(db, extent, pages))).await
    }
}

type Row = (i64, String, String, bool, Option<i64>, i64, Option<i64>, Option<i64>, Option<i64>);

async fn send_all(db: &mut Connection, extent: Extent, pages: Sender<Vec<Record>>) -> Result<()> {
    db.take_as_long_as_needed().await?;
    let (mut page, owners) = settings::read(db).await?;
    let tables: &[Table] = match extent {
        Extent::Everything => &[Table::Holds, Table::Events, Table::Clicks, Table::Reports],
        Extent::LinkStates => &[Table::Holds],
    };
    let mut cursors: Vec<Cursor> = tables.iter().copied().map(Cursor::new).collect();
    let mut after = 0;
    loop {
        let rows = links_after(db, after).await?;
        if rows.is_empty() {
            return pages.send(page).await.map_err(Error::query);
        }
        for row in rows {
            after = row.0;
            page.push(Record::Link(link(row, &owners)));
            for cursor in &mut cursors {
                loop {
                    if page.len() >= PAGE {
                        pages.send(std::mem::take(&mut page)).await.map_err(Error::query)?;
                    }
                    let Some(record) = cursor.next_of(db, after).await? else { break };
                    page.push(record);
                }
            }
        }
    }
}

async fn links_after(db: &mut Connection, after: i64) -> Result<Vec<Row>> {
    // The second bound keeps PostgreSQL's merge join from walking the totals from their start.
    let own_totals = click_totals::link_id.eq(links::id).and(click_totals::link_id.gt(after));
    let columns = (
        links::id,
        links::code,
        links::url,
        links::reuse_digest.is_not_null(),
        links::account_id,
        links::created_at,
        links::expires_at,
        click_totals::clicks.nullable(),
        click_totals::bots.nullable(),
    );
    let later = links::table.left_join(click_totals::table.on(own_totals));
    db.load(later.filter(links::id.gt(after)).order(links::id).limit(PAGE as i64).select(columns))
        .await
}

fn link(row: Row, owners: &HashMap<i64, String>) -> Link {
    let (_, code, url, reusable, account, created_at, expires_at, clicks, bots) = row;
    Link {
        code,
        url,
        created_at: time(created_at),
        expires_at: expires_at.map(time),
        account: account.and_then(|id| owners.get(&id).cloned()),
        reusable,
        clicks: clicks.map_or(0, count),
        bots: bots.map_or(0, count),
    }
}
