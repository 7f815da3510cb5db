//! Folding appended records into totals and daily detail.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use shorthop_domain::{Agent, Country, Referrer};

use super::{ClickDetail, ClickKey, FORMAT};
use crate::database::{Connection, Insert, LIST_LENGTH, Value};
use crate::error::{Error, Result};
use crate::schema::{click_details, click_records};
use crate::{Store, changes};

/// Sixteen seconds of one busy server.
const RECORDS_PER_FOLD: i64 = 64;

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

type Counts = Vec<(ClickKey, u64)>;

impl Store {
    /// Folds the records that are waiting, whoever appended them.
    pub async fn fold_clicks(&self) -> Result<()> {
        let waiting = click_records::table.filter(click_records::format.eq(FORMAT));
        let any = waiting.select(click_records::id).limit(1);
        if self.database.read(move |db| db.first::<_, i64>(any)).await?.is_some() {
            while self.database.write(|db| Box::pin(fold_some(db))).await? == RECORDS_PER_FOLD {}
        }
        Ok(())
    }
}

async fn fold_some(db: &mut Connection) -> Result<i64> {
    // One fold at a time, so that no record is read twice and the referrer cap is exact.
    changes::advance(db, "folds", 1).await?;
    let waiting = click_records::table.filter(click_records::format.eq(FORMAT));
    let oldest = waiting.order(click_records::id).limit(RECORDS_PER_FOLD);
    let rows =
        db.load::<_, (i64, Vec<u8>)>(oldest.select((click_records::id, click_records::counts)));
    let (ids, records): (Vec<i64>, Vec<Vec<u8>>) = rows.await?.into_iter().unzip();
    let taken = db.execute(diesel::delete(waiting.filter(click_records::id.eq_any(ids)))).await?;

    let mut counts = tokio::task::spawn_blocking(|| merge(records)).await.map_err(Error::query)?;
    cap_referrers(db, &mut counts).await?;
    add_totals(db, &counts).await?;
    let details: Vec<_> = counts
        .iter()
        .filter_map(|(key, clicks)| Some((key, key.detail.as_ref()?, *clicks)))
        .collect();
    ADD_DETAILS.run(db, &details, |(key, detail, clicks)| detail_row(key, detail, *clicks)).await?;
    Ok(taken as i64)
}

/// One count per key, in key order, which visits each page of the tables once.
fn merge(records: Vec<Vec<u8>>) -> Counts {
    let mut merged = HashMap::<ClickKey, u64>::new();
    for record in records {
        match postcard::from_bytes::<Counts>(&record) {
            Ok(counts) => {
                counts.into_iter().for_each(|(key, n)| *merged.entry(key).or_default() += n)
            }
            // Keeping it would stop every later fold.
            Err(error) => tracing::error!(%error, "dropping a damaged record of clicks"),
        }
    }
    let mut counts: Counts = merged.into_iter().collect();
    counts.sort_unstable();
    counts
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
    // One statement may not update a row twice.
    counts.sort_unstable();
    counts.dedup_by(|(key, clicks), (kept, total)| {
        *total += if key == kept { *clicks } else { 0 };
        key == kept
    });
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
