//! One of an account's links: its charts, its destination and its expiry.

use askama::Template;
use shorthop_domain::{Day, LinkState};
use shorthop_service::LinkChange;
use shorthop_service::views::{Link, Stats};

use super::chart::{Breakdown, DailyChart};
use crate::visit::{Outcome, Visit};
use crate::wording;

const PERIODS_IN_DAYS: [i64; 4] = [7, 30, 90, 365];
const USUAL_PERIOD_IN_DAYS: i64 = 30;

#[derive(Template)]
#[template(path = "account/link.html")]
struct LinkPage<'a> {
    v: &'a Visit<'a>,
    link: Link,
    period: i64,
    chart: DailyChart,
    stats: Stats,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    let link = v.shortener().own_link(&v.caller, v.code).await?.value;
    let period = v.query.get("days").parse().ok().filter(|days| PERIODS_IN_DAYS.contains(days));
    let period = period.unwrap_or(USUAL_PERIOD_IN_DAYS);
    let today = Day::of(v.shortener().store().now());
    let first = Day(today.0 + 1 - period);
    let (from, to) = (first.date().to_string(), today.date().to_string());
    let stats = v.shortener().stats(&v.caller, v.code, &from, &to).await?.value;
    let (title, chart) = (format!("/{}", link.code), DailyChart::new(first, today, &stats.days));
    Ok(v.page(&title, &LinkPage { v, link, period, chart, stats }))
}

pub(crate) async fn edit(v: &Visit<'_>) -> Outcome {
    let link = v.shortener().own_link(&v.caller, v.code).await?.value;
    // A field that was left alone changes nothing, though the form shows an expiry without seconds.
    let changed = |field, shown: &str| v.form.find(field).filter(|&it| it != shown).map(Into::into);
    let mut change = LinkChange::default();
    if v.form.find("expire").is_some() {
        change.expires_at = Some(v.shortener().store().now().to_string());
    } else {
        change.url = changed("url", &link.url);
        change.expires_at = changed("expires_at", &shown_expiry(&link));
    }
    match v.attempt(v.shortener().edit_link(&v.caller, v.code, &change).await) {
        Some(_) => Ok(v.redirect(&format!("/links/{}?saved", link.code))),
        None => show(v).await,
    }
}

impl LinkPage<'_> {
    fn state(&self) -> LinkState {
        self.link.standing.map_or(LinkState::Active, |standing| standing.state)
    }

    fn url(&self) -> &str {
        self.v.form.find("url").unwrap_or(&self.link.url)
    }

    fn expiry(&self) -> String {
        self.v.form.find("expires_at").map_or_else(|| shown_expiry(&self.link), Into::into)
    }

    fn breakdowns(&self) -> [Breakdown<'_>; 3] {
        let Stats { referrers, devices, countries, .. } = &self.stats;
        [("Referrers", referrers), ("Devices", devices), ("Countries", countries)]
            .map(|(title, counts)| Breakdown::new(title, counts))
    }
}

/// The expiry as the value of a `datetime-local` input, in UTC.
fn shown_expiry(link: &Link) -> String {
    let expiry = link.standing.and_then(|standing| standing.expires_at);
    expiry.map(|time| time.strftime("%Y-%m-%dT%H:%M").to_string()).unwrap_or_default()
}
