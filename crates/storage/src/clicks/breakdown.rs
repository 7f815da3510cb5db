//! Statistics as they are read, and those of one link.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use diesel::prelude::*;
use shorthop_domain::{Agent, Day, Referrer, UrlDigest};

use super::software;
use super::sums::{self, ANY_DAY, Facet, FacetSums, Sum};
use crate::database::Connection;
use crate::error::Result;
use crate::schema::{click_totals, count};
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
    /// This and the next two have only the clicks that were made while it had an owner.
    #[doc(hidden)]
    pub systems: Vec<(String, u64)>,
    #[doc(hidden)]
    pub browsers: Vec<(String, u64)>,
    #[doc(hidden)]
    pub destinations: Vec<(UrlDigest, u64)>,
}

/// A [`ClickBreakdown`] while it is added up.
#[derive(Default)]
pub(super) struct Figures {
    facets: FacetSums,
    days: BTreeMap<i64, i64>,
}

impl Store {
    /// The statistics of `link`, with the detail of `days`. The lists are in no order.
    pub async fn click_breakdown(
        &self,
        link: LinkId,
        days: RangeInclusive<Day>,
    ) -> Result<ClickBreakdown> {
        let (links, days) = ([link.0], days.start().0..=days.end().0);
        let totals =
            click_totals::table.find(link.0).select((click_totals::clicks, click_totals::bots));
        self.database
            .snapshot(move |db| {
                Box::pin(async move {
                    let mut figures = Figures::default();
                    figures.add_links(db, &links, &days).await?;
                    let mut breakdown = figures.finish(db.first(totals).await?.unwrap_or((0, 0)));
                    for (digest, counts) in software::sums(db, &links, &days, "destination").await?
                    {
                        let digest = UrlDigest(digest as u32);
                        breakdown.destinations.push((digest, count(counts.clicks())));
                    }
                    Ok(breakdown)
                })
            })
            .await
    }
}

impl Figures {
    /// The agents are read day by day, since that gives the days too.
    pub(super) fn day_column(facet: Facet) -> &'static str {
        if facet == Facet::Agent { "day" } else { ANY_DAY }
    }

    pub(super) fn add(&mut self, facet: Facet, sums: Vec<Sum>) {
        for (day, key, clicks) in sums {
            if facet == Facet::Agent && key != Agent::Bot.as_str() {
                *self.days.entry(day).or_default() += clicks;
            }
            self.facets.add(facet, &key, clicks);
        }
    }

    /// Adds the stored detail of `links`.
    pub(super) async fn add_links(
        &mut self,
        db: &mut Connection,
        links: &[i64],
        days: &RangeInclusive<i64>,
    ) -> Result<()> {
        for facet in Facet::OF_DETAIL {
            self.add(facet, sums::by_key(db, links, days, facet, Self::day_column(facet)).await?);
        }
        for (_, counts) in software::sums(db, links, days, ANY_DAY).await? {
            counts.named().for_each(|(facet, key, clicks)| self.facets.add(facet, key, clicks));
        }
        Ok(())
    }

    pub(super) fn finish(mut self, (clicks, bots): (i64, i64)) -> ClickBreakdown {
        // Of the rollup's referrers, only the busiest are read.
        let read: i64 = self.facets.of(Facet::Referrer).map(|(_, clicks)| clicks).sum();
        let unread = self.days.values().sum::<i64>() - read;
        self.facets.add(Facet::Referrer, Referrer::Other.as_str(), unread);
        let [agents, referrers, countries, systems, browsers] = Facet::ALL.map(|facet| {
            self.facets.of(facet).map(|(key, clicks)| (key.to_owned(), count(clicks))).collect()
        });
        ClickBreakdown {
            total_clicks: count(clicks),
            total_bots: count(bots),
            days: self.days.into_iter().map(|(day, clicks)| (Day(day), count(clicks))).collect(),
            agents,
            referrers,
            countries,
            systems,
            browsers,
            destinations: Vec::new(),
        }
    }
}
