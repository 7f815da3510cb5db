//! Adding counts to the totals and the daily detail.

use shorthop_domain::{Agent, Country};

use super::encoding::combine;
use super::{ClickDetail, ClickKey, Counts, drop_detail, referrers};
use crate::database::{Connection, Insert, Value};
use crate::error::Result;
use crate::links::erased_between;

const ADD_TOTALS: Insert<3> = Insert {
    into: "click_totals (link_id, clicks, bots)",
    then: "ON CONFLICT (link_id) DO UPDATE SET \
        clicks = click_totals.clicks + excluded.clicks, bots = click_totals.bots + excluded.bots",
};

pub(super) const ADD_DETAILS: Insert<6> = Insert {
    into: "click_details (link_id, day, referrer, agent, country, clicks)",
    then: "ON CONFLICT (link_id, day, referrer, agent, country) DO UPDATE SET \
        clicks = click_details.clicks + excluded.clicks",
};

pub(super) async fn add(db: &mut Connection, mut counts: Counts) -> Result<()> {
    if let Some(((first, _), (last, _))) = counts.first().zip(counts.last()) {
        let erased = erased_between(db, first.link, last.link).await?;
        drop_detail(&mut counts, &erased);
    }
    referrers::cap(db, &mut counts).await?;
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
