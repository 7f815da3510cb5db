//! Which links a held wave takes.

use std::collections::HashSet;

use diesel::prelude::*;
use diesel::sql_types::{BigInt, Bool, Text};
use shorthop_domain::{Action, Cause, DomainOf, WaveState, host_and_parents};

use crate::activity::MINUTE_MS;
use crate::database::{Connection, LIST_LENGTH, Sql};
use crate::error::Result;
use crate::hold_groups::{Members, Place};
use crate::hosts::{host_in, key_range};
use crate::rules;
use crate::schema::{events, waves};

/// Those among the domain's next 1,000 links. `None` if its wave is not held.
///
/// It leaves out links to an allowed host, and those that were enabled after the event `after_event`.
pub(crate) async fn next(
    db: &mut Connection,
    domain: &str,
    domain_of: DomainOf,
    after: Place,
    after_event: i64,
) -> Result<Option<Members>> {
    let wave =
        waves::table.find(domain.to_owned()).filter(waves::state.eq(WaveState::Held.as_str()));
    let span = db.first::<_, (i64, i64)>(wave.select((waves::began_at, waves::last_at))).await?;
    let Some((began_at, last_at)) = span else { return Ok(None) };

    let ((first, end), mut sql) = (key_range(domain), Sql::default());
    let (key, id) = after.max((first, 0));
    // Its very latest links have not been counted yet.
    sql.push("SELECT host_key, id, account_id IS NULL AND created_at BETWEEN ").integer(began_at);
    sql.push(" AND ").integer(last_at.saturating_add(MINUTE_MS));
    sql.push(" FROM links WHERE (host_key, id) > (").text(key).push(", ").integer(id);
    sql.push(") AND host_key < ").text(end);
    sql.push(" ORDER BY host_key, id LIMIT ").integer(LIST_LENGTH as i64);
    let rows: Vec<(String, i64, bool)> = db.load(sql.giving::<(Text, BigInt, Bool)>()).await?;
    let next = rows.get(LIST_LENGTH - 1).map(|(key, id, _)| (key.clone(), *id));

    let links = rows.iter().filter(|(.., fits)| *fits).map(|(key, id, _)| (host_in(key), *id));
    let links = Vec::from_iter(links.filter(|(host, _)| domain_of(host) == Some(domain)));
    let keys = links.iter().flat_map(|(host, _)| host_and_parents(host)).map(str::to_owned);
    let rules = rules::own_with_keys(db, keys.collect()).await?;
    let enabled = events::table
        .filter(events::link_id.eq_any(Vec::from_iter(links.iter().map(|(_, id)| *id))))
        .filter(events::id.gt(after_event).and(events::cause.eq(Cause::Wave.as_str())))
        .filter(events::action.eq(Action::Released.as_str()));
    let enabled: Vec<i64> = db.load(enabled.select(events::link_id)).await?;
    let enabled = HashSet::<i64>::from_iter(enabled);
    let members = links.iter().filter(|(host, id)| !enabled.contains(id) && !rules.allows(host));
    Ok(Some((members.map(|(_, id)| *id).collect(), next)))
}
