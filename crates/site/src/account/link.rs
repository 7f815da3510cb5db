//! One of an account's links: its charts, and the form that edits it.

use askama::Template;
use shorthop_domain::{Cause, Day, LinkState};
use shorthop_service::views::{Link, Stats};

use super::chart::{Breakdown, DailyChart};
use super::edit::state;
use super::edit_form::EditForm;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

const PERIODS_IN_DAYS: [i64; 4] = [7, 30, 90, 365];
const USUAL_PERIOD_IN_DAYS: i64 = 30;

#[derive(Template)]
#[template(path = "account/link.html")]
struct LinkPage<'a> {
    req: &'a PageRequest<'a>,
    link: Link,
    form: EditForm<'a>,
    held_by: Vec<Cause>,
    periods: Vec<i64>,
    period: i64,
    chart: DailyChart,
    stats: Stats,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let link = req.shortener().own_link(&req.caller, req.link).await?.value;
    let held_by = match state(&link) {
        // The page has no form then, so what was typed needs another.
        LinkState::Disabled if req.was_refused() => return Err(Problem::no_such_page()),
        LinkState::Disabled => req.shortener().holds_on_own_link(&req.caller, req.link).await?,
        _ => Vec::new(),
    };
    let kept = i64::from(req.shortener().stats_days().max(1));
    let mut periods = PERIODS_IN_DAYS.map(|days| days.min(kept)).to_vec();
    periods.dedup();
    let period = req.query.get("days").parse().ok().map(|days: i64| days.min(kept));
    let period =
        period.filter(|days| periods.contains(days)).unwrap_or(USUAL_PERIOD_IN_DAYS.min(kept));
    let today = Day::of(req.shortener().store().now());
    let first = Day(today.0 + 1 - period);
    let (from, to) = (first.date().to_string(), today.date().to_string());
    let stats = req.shortener().stats(&req.caller, req.link, &from, &to).await?.value;
    let (title, chart) = (link.label(), DailyChart::new(first, today, &stats.days));
    let form = EditForm::new(&link, &req.form);
    Ok(req.page(&title, &LinkPage { req, link, form, held_by, periods, period, chart, stats }))
}

impl LinkPage<'_> {
    fn state(&self) -> LinkState {
        state(&self.link)
    }

    fn path(&self, ending: &str) -> String {
        self.req.on_to(&place::of_link("/links", self.link.full_code(), ending))
    }

    /// What the link now has in a field that was changed both here and elsewhere.
    fn conflict(&self, field: &str) -> Option<String> {
        let expiry = self.link.standing.and_then(|standing| standing.expires_at);
        self.form.is_in_conflict(field).then(|| match (field, self.form.stored(field)) {
            ("expires_at", _) => expiry.map_or("never".to_owned(), wording::moment),
            (_, "") => "empty".to_owned(),
            (_, value) => value.to_owned(),
        })
    }

    fn breakdowns(&self) -> [Breakdown<'_>; 3] {
        let Stats { referrers, devices, countries, .. } = &self.stats;
        [("Referrers", referrers), ("Devices", devices), ("Countries", countries)].map(
            |(title, counts)| Breakdown::new(title, counts.iter().map(|it| (&*it.key, it.clicks))),
        )
    }
}

fn reason(cause: &Cause) -> &'static str {
    match cause {
        Cause::Owner => "You deleted it.",
        Cause::Block => "The operator has blocked its destination.",
        Cause::Feed => "Its destination is on a list of phishing and malware sites.",
        Cause::Report => "It was reported, and leads on to a listed phishing or malware site.",
        Cause::Erasure => "The operator of this site erased it.",
        _ => "The operator of this site disabled it.",
    }
}
