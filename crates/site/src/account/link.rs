//! One of an account's links: its charts, and the form that edits it.

use askama::Template;
use shorthop_domain::{Cause, Day, LinkState};
use shorthop_service::views::{Link, LinkEvent, Stats};

use super::chart::{Breakdown, DailyChart};
use super::edit::state;
use super::edit_form::EditForm;
use crate::link_options::{OptionsFold, as_the_api_takes, is_trial};
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

const PERIODS_IN_DAYS: [i64; 4] = [7, 30, 90, 365];
const EVENTS_SHOWN: usize = 20;
const USUAL_PERIOD_IN_DAYS: i64 = 30;

/// What the notice of a conflict calls each field.
const FIELD_NAMES: [(&str, &str); 9] = [
    ("url", "destination"),
    ("title", "title"),
    ("tags", "list of tags"),
    ("expires_at", "expiry"),
    ("forward_query", "passing on of parameters"),
    ("starts_at", "start"),
    ("max_clicks", "cap on clicks"),
    ("fallback_url", "URL for afterwards"),
    ("routes", "list of routes"),
];

#[derive(Template)]
#[template(path = "account/link.html")]
struct LinkPage<'a> {
    req: &'a PageRequest<'a>,
    link: Link,
    form: &'a EditForm<'a>,
    options: OptionsFold<'a>,
    held_by: Vec<Cause>,
    periods: Vec<i64>,
    period: i64,
    chart: DailyChart,
    stats: Stats,
    /// Newest first.
    history: Vec<LinkEvent>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let link = req.shortener().own_link(&req.caller, req.link).await?.value;
    let held_by = match state(&link) {
        // A disabled link's page has no form. Failing here shows what was typed on the unsent page.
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
    let history = req.shortener().own_history(&req.caller, req.link).await?.value.events;
    let posted = as_the_api_takes(&req.form);
    let form = &EditForm::new(&link, &posted);
    let options = OptionsFold::new(req, |name| form.value(name), None);
    Ok(req.page(
        &title,
        &LinkPage { req, link, form, options, held_by, periods, period, chart, stats, history },
    ))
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
            ("forward_query", "") => "off".to_owned(),
            (_, "") => "empty".to_owned(),
            ("routes", _) => {
                let routes = self.link.link_options().routes;
                Vec::from_iter(routes.iter().map(ToString::to_string)).join("; ")
            }
            (_, value) => value.to_owned(),
        })
    }

    /// Whether anyone can have its QR code.
    fn has_picture(&self) -> bool {
        match self.state() {
            LinkState::Expired => self.link.link_options().fallback_url.is_some(),
            state => state != LinkState::Disabled,
        }
    }

    fn has_conflict(&self) -> bool {
        FIELD_NAMES.iter().any(|(field, _)| self.form.is_in_conflict(field))
    }

    /// Not worth a table while every click has gone to the one URL that the link has.
    fn destinations(&self) -> Option<Breakdown<'_>> {
        let counts = self.stats.destinations.as_deref()?;
        let is_plain = counts.iter().all(|it| it.key == self.link.url || it.key == "unknown");
        (!is_plain).then(|| Breakdown::of("Destinations", counts, counts.len()))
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
