//! Which change to a link is which event.

use std::collections::{BTreeMap, HashSet};

use diesel::prelude::*;
use itertools::Itertools;
use jiff::Timestamp;
use shorthop_domain::{Action, Cause, WebhookEvent};

use super::{queue, row};
use crate::database::{Connection, LIST_LENGTH};
use crate::editor::Event;
use crate::error::Result;
use crate::schema::deliveries;
use crate::{LinkId, LinkRecord, holds, links};

pub(crate) async fn tell_of_new(db: &mut Connection, links: &[&LinkRecord]) -> Result<()> {
    let Some(now) = links.iter().map(|link| link.created_at).max() else { return Ok(()) };
    let owners = links.iter().filter_map(|link| Some(link.account?.0)).unique().collect_vec();
    let events = links.iter().map(|&link| (link, WebhookEvent::Created)).collect_vec();
    let webhooks = row::lock_of_accounts(db, owners).await?;
    queue::add(db, webhooks, &events, false, now).await
}

/// `changes` have just been carried out. `watched` are those of their links whose account has a
/// webhook, each with that account.
pub(crate) async fn tell_of_changes(
    db: &mut Connection,
    changes: &[Event],
    watched: Vec<(LinkId, i64)>,
    is_by_owner: bool,
    now: Timestamp,
) -> Result<()> {
    if watched.is_empty() {
        return Ok(());
    }
    let by_link = changes.iter().map(|change| (change.link, change)).into_group_map();
    let ids = watched.iter().map(|(link, _)| link.0).unique().collect_vec();
    let holds = holds::of_links(db, ids).await?.into_iter().counts_by(|hold| hold.link);
    let events = watched.into_iter().filter_map(|(link, account)| {
        let holds = holds.get(&link).copied().unwrap_or(0);
        Some((link, (account, event_of(by_link.get(&link)?, holds)?)))
    });
    let mut events = BTreeMap::from_iter(events);
    if events.is_empty() {
        return Ok(());
    }

    let owners = events.values().map(|(account, _)| *account).unique().collect_vec();
    let webhooks = row::lock_of_accounts(db, owners).await?;
    // A sweep changes many links, so only those that some webhook asks about are loaded.
    let mut wanted = HashSet::new();
    for row in &webhooks {
        wanted.extend(row.subscription()?.events.into_iter().map(|event| (row.account_id, event)));
    }
    events.retain(|_, event| wanted.contains(event));
    let (ids, mut loaded) = (events.keys().map(|link| link.0).collect_vec(), Vec::new());
    for chunk in ids.chunks(LIST_LENGTH) {
        loaded.extend(links::load(db, chunk.to_vec()).await?.into_values().map(LinkRecord::from));
    }
    let events = loaded.iter().map(|link| (link, events[&link.id].1)).collect_vec();
    queue::add(db, webhooks, &events, !is_by_owner, now).await
}

/// Only a link's first hold disables it, and only the end of its last enables it. An erasure is
/// always told, since it has deleted any earlier message.
fn event_of(events: &[&Event], holds_now: usize) -> Option<WebhookEvent> {
    let first = events.first()?;
    match first.action {
        Action::Held => (holds_now == events.len() || first.cause == Cause::Erasure)
            .then_some(WebhookEvent::Disabled),
        Action::Released => (holds_now == 0).then_some(WebhookEvent::Enabled),
        Action::Noted => None,
        _ => Some(WebhookEvent::Updated),
    }
}

/// Deletes every delivery about a link, sent or not, whoever owned it then.
pub(crate) async fn forget_link(
    db: &mut Connection,
    link: LinkId,
    owner: Option<i64>,
) -> Result<()> {
    let about = deliveries::table.filter(deliveries::link_id.eq(link.0));
    let mut ids: Vec<i64> = db.load(about.select(deliveries::webhook_id).distinct()).await?;
    // Its owner's are locked in the same order now, since they are about to be told.
    ids.extend(row::ids_of_accounts(db, owner.into_iter().collect()).await?);
    for mut row in row::lock_all(db, ids).await? {
        let delete = diesel::delete(about.filter(deliveries::webhook_id.eq(row.id)));
        let gone: Vec<(Option<i64>, i64)> =
            db.load(delete.returning((deliveries::due_at, deliveries::bytes))).await?;
        row.queued_bytes -=
            gone.iter().filter_map(|(due, bytes)| due.and(Some(bytes))).sum::<i64>();
        row.save(db).await?;
    }
    Ok(())
}
