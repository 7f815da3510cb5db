//! One of an account's links: its charts, and the form that edits it.

use askama::Template;
use shorthop_domain::{Day, LinkState};
use shorthop_service::input;
use shorthop_service::views::{Link, Stats};

use super::chart::{Breakdown, DailyChart};
use super::edit_form::EditForm;
use crate::request::{Outcome, PageRequest};
use crate::wording;

const PERIODS_IN_DAYS: [i64; 4] = [7, 30, 90, 365];
const USUAL_PERIOD_IN_DAYS: i64 = 30;

#[derive(Template)]
#[template(path = "account/link.html")]
struct LinkPage<'a> {
    req: &'a PageRequest<'a>,
    link: Link,
    form: EditForm<'a>,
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
    let form = EditForm::new(&link, &req.form);
    Ok(req.page(&title, &LinkPage { req, link, form, period, chart, stats }))
}

pub(crate) async fn edit(req: &PageRequest<'_>) -> Outcome {
    let link = req.shortener().own_link(&req.caller, req.code).await?.value;
    let mut fields = EditForm::new(&link, &req.form).changes();
    if req.form.find("expire").is_some() {
        fields.push(("expires_at", req.shortener().store().now().to_string()));
    }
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

    fn breakdowns(&self) -> [Breakdown<'_>; 3] {
        let Stats { referrers, devices, countries, .. } = &self.stats;
        [("Referrers", referrers), ("Devices", devices), ("Countries", countries)]
            .map(|(title, counts)| Breakdown::new(title, counts))
    }
}
