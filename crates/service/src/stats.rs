//! A link's statistics, in which every breakdown adds up to the total.

use shorthop_domain::{Agent, Day, Referrer, Scope};
use shorthop_storage::ClickBreakdown;

use crate::error::{Error, Result};
use crate::views::{Count, Stats};
use crate::{Caller, Metered, Shortener, time};

/// Referrers beyond the busiest are summed as `other`.
const REFERRERS_SHOWN: usize = 100;

impl Shortener {
    /// The statistics of one of the caller's links, for the UTC days `from` to `to` inclusive.
    ///
    /// Either may be empty. If both are, clicks that have no detail are counted too, as `unknown`.
    pub async fn stats(
        &self,
        caller: &Caller,
        code: &str,
        from: &str,
        to: &str,
    ) -> Result<Metered<Stats>> {
        self.as_owner(caller, Scope::Read, |account| async move {
            let _turn = self.0.queues.scans.take(caller.holder()).await?;
            let link = self.owned(account, code).await?;
            let (from, to) = (time::parse_day("from", from)?, time::parse_day("to", to)?);
            let days = from.unwrap_or(Day(i64::MIN))..=to.unwrap_or(Day(i64::MAX));
            if days.is_empty() {
                return Err(Error::invalid("to", "The last day is before the first."));
            }
            let breakdown = self.store().click_breakdown(link.id, days).await?;
            Ok(summarise(breakdown, from.or(to).is_none()))
        })
        .await
    }
}

fn summarise(mut breakdown: ClickBreakdown, all_time: bool) -> Stats {
    let (bots, devices): (Vec<_>, Vec<_>) =
        breakdown.agents.into_iter().partition(|(agent, _)| agent == Agent::Bot.as_str());
    let (clicks, bots) = if all_time {
        (breakdown.total_clicks, breakdown.total_bots)
    } else {
        (sum(&devices), sum(&bots))
    };
    breakdown.days.sort_unstable();
    let days = breakdown.days.into_iter().map(|(day, clicks)| (day.date().to_string(), clicks));
    breakdown.countries.retain(|(country, _)| !country.is_empty());
    Stats {
        clicks,
        bots,
        days: filled_to(clicks, days.collect()),
        referrers: filled_to(clicks, with_tail_as_other(busiest_first(breakdown.referrers))),
        devices: filled_to(clicks, busiest_first(devices)),
        countries: filled_to(clicks, busiest_first(breakdown.countries)),
    }
}

type Counts = Vec<(String, u64)>;

fn sum(counts: &Counts) -> u64 {
    counts.iter().map(|(_, clicks)| clicks).sum()
}

fn busiest_first(mut counts: Counts) -> Counts {
    counts.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    counts
}

fn with_tail_as_other(mut referrers: Counts) -> Counts {
    let (total, other) = (sum(&referrers), Referrer::Other.as_str());
    referrers.retain(|(referrer, _)| referrer != other);
    referrers.truncate(REFERRERS_SHOWN);
    referrers.push((other.to_owned(), total - sum(&referrers)));
    referrers
}

fn filled_to(total: u64, mut counts: Counts) -> Vec<Count> {
    counts.push(("unknown".to_owned(), total.saturating_sub(sum(&counts))));
    counts
        .into_iter()
        .filter(|(_, clicks)| *clicks > 0)
        .map(|(key, clicks)| Count { key, clicks })
        .collect()
}
