//! Strangers choose the referrer, so a link names only so many in a day. The rest count as `other`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use shorthop_domain::{Agent, Referrer};

use super::apply::ADD_DETAILS;
use super::{Click, Counts};
use crate::database::{Connection, LIST_LENGTH, Value};
use crate::error::Result;
use crate::schema::{click_details as details, count};

const PLACES: usize = 50;
/// The busiest keep these. The others go first to hosts that are sending clicks now, so that one
/// that starts late in the day can work its way up.
const SAFE_PLACES: usize = 40;

/// The hosts of one link on one day.
type Hosts = HashMap<String, Clicks>;

#[derive(Clone, Copy, Default)]
struct Clicks {
    stored: u64,
    new: u64,
}

/// Stored clicks that count as `other` from now on.
pub(super) struct Moved {
    pub(super) link: i64,
    pub(super) day: i64,
    pub(super) host: String,
    pub(super) clicks: i64,
}

/// Turns the hosts that have no place into `other`, both in `counts` and in the stored detail.
pub(super) async fn cap(db: &mut Connection, counts: &mut Counts) -> Result<Vec<Moved>> {
    let mut days = BTreeMap::<(i64, i64), Hosts>::new();
    for (Click { key, .. }, clicks) in counts.iter() {
        if let Some(detail) =
            key.detail.as_ref().filter(|it| matches!(it.referrer, Referrer::Host(_)))
        {
            let hosts = days.entry((key.link.0, detail.day.0)).or_default();
            hosts.entry(detail.referrer.as_str().to_owned()).or_default().new += clicks;
        }
    }
    add_stored(db, &mut days).await?;

    let (mut unnamed, mut moved) = (HashMap::new(), Vec::new());
    for (link_and_day, hosts) in days.iter().filter(|(_, hosts)| hosts.len() > PLACES) {
        let losers = without_a_place(hosts);
        let stored = losers.iter().filter(|host| hosts[**host].stored > 0);
        let stored = stored.map(ToString::to_string).collect();
        moved.extend(move_to_other(db, *link_and_day, stored).await?);
        unnamed.insert(*link_and_day, losers);
    }
    for (Click { key, .. }, _) in counts {
        if let Some(detail) = &mut key.detail
            && let Some(losers) = unnamed.get(&(key.link.0, detail.day.0))
            && losers.contains(detail.referrer.as_str())
        {
            detail.referrer = Referrer::Other;
        }
    }
    Ok(moved)
}

async fn add_stored(db: &mut Connection, days: &mut BTreeMap<(i64, i64), Hosts>) -> Result<()> {
    let Some(first_day) = days.keys().map(|(_, day)| *day).min() else { return Ok(()) };
    let mut links = Vec::from_iter(days.keys().map(|(link, _)| *link));
    links.dedup();
    for chunk in links.chunks(LIST_LENGTH) {
        let by = (details::link_id, details::day, details::referrer);
        let query = details::table
            .filter(details::link_id.eq_any(chunk.to_vec()))
            .filter(details::day.ge(first_day).and(details::referrer.like("%.%")))
            .group_by(by)
            .select((by, sql::<BigInt>("CAST(sum(clicks) AS BIGINT)")));
        for ((link, day, host), clicks) in db.load::<_, ((i64, i64, String), i64)>(query).await? {
            if let Some(hosts) = days.get_mut(&(link, day)) {
                hosts.entry(host).or_default().stored = count(clicks);
            }
        }
    }
    Ok(())
}

fn without_a_place(hosts: &Hosts) -> HashSet<&str> {
    let mut ranked = Vec::from_iter(hosts);
    ranked.sort_by_key(|(host, it)| (Reverse(it.stored + it.new), it.stored == 0, *host));
    ranked[SAFE_PLACES..].sort_by_key(|(_, it)| it.new == 0);
    ranked[PLACES..].iter().map(|(host, _)| host.as_str()).collect()
}

/// A trigger deletes the rows that this empties, since a redirect server's role may not.
async fn move_to_other(
    db: &mut Connection,
    (link, day): (i64, i64),
    hosts: Vec<String>,
) -> Result<Vec<Moved>> {
    if hosts.is_empty() {
        return Ok(Vec::new());
    }
    let query = details::table
        .filter(details::link_id.eq(link).and(details::day.eq(day)))
        .filter(details::referrer.eq_any(hosts))
        .select((details::referrer, details::agent, details::country, details::clicks));
    let rows: Vec<(String, String, String, i64)> = db.load(query).await?;
    let mut changes = BTreeMap::<[&str; 3], i64>::new();
    for (host, agent, country, clicks) in &rows {
        changes.insert([host, agent, country], -clicks);
        *changes.entry([Referrer::Other.as_str(), agent, country]).or_default() += clicks;
    }
    let changes = Vec::from_iter(changes);
    let added = ADD_DETAILS.run(db, &changes, |(names, clicks)| {
        let [referrer, agent, country] = names.map(Value::from);
        [link.into(), day.into(), referrer, agent, country, (*clicks).into()]
    });
    added.await?;
    // Only people's referrers are in the rollup.
    let of_people = rows.into_iter().filter(|(_, agent, ..)| agent != Agent::Bot.as_str());
    Ok(of_people.map(|(host, .., clicks)| Moved { link, day, host, clicks }).collect())
}
