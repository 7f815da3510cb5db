//! One of an account's links: its charts, its destination and its expiry.

use askama::Template;
use shorthop_domain::{Day, LinkState};
use shorthop_service::LinkChange;
use shorthop_service::views::{Link, Stats};

use super::chart::{Breakdown, DailyChart};
use crate::request::{Outcome, PageRequest};
use crate::wording;

const PERIODS_IN_DAYS: [i64; 4] = [7, 30, 90, 365];
const USUAL_PERIOD_IN_DAYS: i64 = 30;

#[derive(Template)]
#[template(path = "account/link.html")]
struct LinkPage<'a> {
    req: &'a PageRequest<'a>,
    link: Link,
    period: i64,
    chart: DailyChart,
    stats: Stats,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let link = req.shortener().own_link(&req.caller, req.code).await?.value;
    let period = req.query.get("days").parse().ok().filter(|days| PERIODS_IN_DAYS.contains(days));
    let period = period.unwrap_or(USUAL_PERIOD_IN_DAYS);
    let today = Day::of(req.shortener().store().now());
    let first = Day(today.0 + 1 - period);
    let (from, to) = (first.date().to_string(), today.date().to_string());
    let stats = req.shortener().stats(&req.caller, req.code, &from, &to).await?.value;
    let (title, chart) = (format!("/{}", link.code), DailyChart::new(first, today, &stats.days));
    Ok(req.page(&title, &LinkPage { req, link, period, chart, stats }))
}

pub(crate) async fn edit(req: &PageRequest<'_>) -> Outcome {
    let link = req.shortener().own_link(&req.caller, req.code).await?.value;
    // A field that was left alone changes nothing, though the form shows an expiry without seconds.
    let changed =
        |field, shown: &str| req.form.find(field).filter(|&it| it != shown).map(Into::into);
    let mut change = LinkChange::default();
    if req.form.find("expire").is_some() {
        change.expires_at = Some(req.shortener().store().now().to_string());
    } else {
        change.url = changed("url", &link.url);
        change.expires_at = changed("expires_at", &shown_expiry(&link));
    }
    match req.attempt(req.shortener().edit_link(&req.caller, req.code, &change).await) {
        Some(_) => Ok(req.redirect(&format!("/links/{}?saved", link.code))),
        None => show(req).await,
    }
}

impl LinkPage<'_> {
    fn state(&self) -> LinkState {
        self.link.standing.map_or(LinkState::Active, |standing| standing.state)
    }

    fn url(&self) -> &str {
        self.req.form.find("url").unwrap_or(&self.link.url)
    }

    fn expiry(&self) -> String {
        self.req.form.find("expires_at").map_or_else(|| shown_expiry(&self.link), Into::into)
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
