//! Adding counts to the totals and the daily detail.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use shorthop_domain::{Agent, Country, Referrer};

use super::encoding::combine;
use super::{ClickDetail, ClickKey, Counts};
use crate::database::{Connection, Insert, LIST_LENGTH, Value};
use crate::error::Result;
use crate::schema::click_details;

/// Strangers choose the referrer. Hosts beyond this many per link and day count as `other`.
const REFERRERS_PER_DAY: usize = 50;

const ADD_TOTALS: Insert<3> = Insert {
    into: "click_totals (link_id, clicks, bots)",
    then: "ON CONFLICT (link_id) DO UPDATE SET \
        clicks = click_totals.clicks + excluded.clicks, bots = click_totals.bots + excluded.bots",
};

const ADD_DETAILS: Insert<6> = Insert {
    into: "click_details (link_id, day, referrer, agent, country, clicks)",
    then: "ON CONFLICT (link_id, day, referrer, agent, country) DO UPDATE SET \
        clicks = click_details.clicks + excluded.clicks",
};

pub(super) async fn add(db: &mut Connection, mut counts: Counts) -> Result<()> {
    cap_referrers(db, &mut counts).await?;
    // One statement may not update a row twice.
    combine(&mut counts);
    add_totals(db, &counts).await?;
    let details: Vec<_> = counts
        .iter()
        .filter_map(|(key, clicks)| Some((key, key.detail.as_ref()?, *clicks)))
        .collect();
    ADD_DETAILS.run(db, &details, |(key, detail, clicks)| detail_row(key, detail, *clicks)).await?;
    Ok(())
}

async fn cap_referrers(db: &mut Connection, counts: &mut Counts) -> Result<()> {
    let mut named: Vec<(i64, &mut ClickDetail, u64)> = counts
        .iter_mut()
        .filter_map(|(key, clicks)| Some((key.link.0, key.detail.as_mut()?, *clicks)))
        .filter(|(_, detail, _)| matches!(detail.referrer, Referrer::Host(_)))
        .collect();
    let Some(first_day) = named.iter().map(|(_, detail, _)| detail.day.0).min() else {
        return Ok(());
    };
    let mut links: Vec<i64> = named.iter().map(|(link, ..)| *link).collect();
    links.dedup();

    let mut known = HashMap::<(i64, i64), HashSet<String>>::new();
    for chunk in links.chunks(LIST_LENGTH) {
        let query = click_details::table
            .filter(click_details::link_id.eq_any(chunk.to_vec()))
            .filter(click_details::day.ge(first_day))
            .filter(click_details::referrer.like("%.%"))
            .select((click_details::link_id, click_details::day, click_details::referrer))
            .distinct();
        for (link, day, host) in db.load(query).await? {
            known.entry((link, day)).or_default().insert(host);
        }
    }
    // The busiest hosts get the places that are left.
    named.sort_by_key(|(.., clicks)| std::cmp::Reverse(*clicks));
    for (link, detail, _) in named {
        let hosts = known.entry((link, detail.day.0)).or_default();
        if hosts.len() < REFERRERS_PER_DAY {
            hosts.insert(detail.referrer.as_str().to_owned());
        } else if !hosts.contains(detail.referrer.as_str()) {
            detail.referrer = Referrer::Other;
        }
    }
    Ok(())
}

async fn add_totals(db: &mut Connection, counts: &Counts) -> Result<usize> {
    let mut totals = Vec::new();
    for of_link in counts.chunk_by(|(a, _), (b, _)| a.link == b.link) {
        let sum = |bots: bool| -> u64 {
            of_link
                .iter()
                .filter(|(key, _)| (key.agent == Agent::Bot) == bots)
                .map(|(_, n)| n)
                .sum()
        };
        totals.push([of_link[0].0.link.0, sum(false) as i64, sum(true) as i64]);
    }
    ADD_TOTALS.run(db, &totals, |total| total.map(Value::from)).await
}

fn detail_row<'a>(key: &ClickKey, detail: &'a ClickDetail, clicks: u64) -> [Value<'a>; 6] {
    [
        key.link.0.into(),
        detail.day.0.into(),
        detail.referrer.as_str().into(),
        key.agent.as_str().into(),
        detail.country.as_ref().map_or("", Country::as_str).into(),
        (clicks as i64).into(),
    ]
}
