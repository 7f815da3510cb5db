//! Reading one link's statistics.

use std::ops::RangeInclusive;

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use shorthop_domain::{Agent, Day};

use crate::error::Result;
use crate::schema::{click_details as details, click_totals, count};
use crate::{LinkId, Store};

/// A link's totals, and the detail that is kept for some days, all as of one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClickBreakdown {
    /// Clicks by people, ever.
    pub total_clicks: u64,
    /// Visits by bots, ever.
    pub total_bots: u64,
    /// Visits by each kind of [`Agent`], bots included.
    pub agents: Vec<(String, u64)>,
    /// People's clicks by day.
    pub days: Vec<(Day, u64)>,
    /// People's clicks by referrer.
    pub referrers: Vec<(String, u64)>,
    /// People's clicks by country; empty where it is not known.
    pub countries: Vec<(String, u64)>,
}

impl Store {
    /// The statistics of `link`, with the detail of `days`. The lists are in no order.
    pub async fn click_breakdown(
        &self,
        link: LinkId,
        days: RangeInclusive<Day>,
    ) -> Result<ClickBreakdown> {
        let all = details::table
            .filter(details::link_id.eq(link.0))
            .filter(details::day.between(days.start().0, days.end().0));
        let people = all.filter(details::agent.ne(Agent::Bot.as_str()));
        let totals =
            click_totals::table.find(link.0).select((click_totals::clicks, click_totals::bots));
        self.database
            .snapshot(move |db| {
                Box::pin(async move {
                    macro_rules! sum_by {
                        ($rows:expr, $column:expr) => {{
                            // PostgreSQL's sum of BIGINTs is a NUMERIC.
                            let sum = sql::<BigInt>("CAST(SUM(clicks) AS BIGINT)");
                            let rows =
                                db.load($rows.group_by($column).select(($column, sum))).await?;
                            rows.into_iter().map(|(key, clicks)| (key, count(clicks)))
                        }};
                    }
                    let (clicks, bots) = db.first(totals).await?.unwrap_or((0, 0));
                    Ok(ClickBreakdown {
                        total_clicks: count(clicks),
                        total_bots: count(bots),
                        agents: sum_by!(all, details::agent).collect(),
                        days: sum_by!(people, details::day).map(|(day, n)| (Day(day), n)).collect(),
                        referrers: sum_by!(people, details::referrer).collect(),
                        countries: sum_by!(people, details::country).collect(),
                    })
                })
            })
            .await
    }
}
