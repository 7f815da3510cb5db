//! One of an account's links: its charts, its destination and its expiry.

use askama::Template;
use shorthop_domain::{Day, LinkState};
use shorthop_service::input;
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
    let changed = |(field, shown): (&'static str, String)| {
        req.form.find(field).filter(|&sent| sent != shown).map(|sent| (field, sent.to_owned()))
    };
    let fields = match req.form.find("expire") {
        Some(_) => vec![("expires_at", req.shortener().store().now().to_string())],
        None => shown(&link).into_iter().filter_map(changed).collect(),
    };
    let edited = req.shortener().edit_own_link(&req.caller, req.code, input::from_form(fields)?);
    match req.attempt(edited.await) {
        Some(_) => Ok(req.redirect(&format!("/links/{}?saved", link.code))),
        None => show(req).await,
    }
}

impl LinkPage<'_> {
    fn state(&self) -> LinkState {
        self.link.standing.map_or(LinkState::Active, |standing| standing.state)
    }

    /// What was typed into `field`, or else what the link has.
    fn value(&self, field: &str) -> String {
        let stored = || shown(&self.link).into_iter().find(|it| it.0 == field).map(|it| it.1);
        self.req.form.find(field).map(Into::into).or_else(stored).unwrap_or_default()
    }

    fn breakdowns(&self) -> [Breakdown<'_>; 3] {
        let Stats { referrers, devices, countries, .. } = &self.stats;
        [("Referrers", referrers), ("Devices", devices), ("Countries", countries)]
            .map(|(title, counts)| Breakdown::new(title, counts))
    }
}

/// The fields of the form, each with its value for `link`.
fn shown(link: &Link) -> Vec<(&'static str, String)> {
    // As a `datetime-local` input takes it, in UTC.
    let expiry = link.standing.and_then(|standing| standing.expires_at);
    let expiry = expiry.map(|time| time.strftime("%Y-%m-%dT%H:%M").to_string());
    vec![("url", link.url.clone()), ("expires_at", expiry.unwrap_or_default())]
}
