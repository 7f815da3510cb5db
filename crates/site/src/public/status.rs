//! The components and the last 90 days.

use askama::Template;
use shorthop_domain::Day;
use shorthop_status::{DayUptime, Health, Status};

use crate::request::{Outcome, PageRequest};
use crate::wording;

#[derive(Template)]
#[template(path = "public/status.html")]
struct StatusPage {
    status: Status,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page("Status", &StatusPage { status: req.site.monitor.status().await }))
}

impl StatusPage {
    /// Whether monitoring began within the days that are shown.
    fn is_young(&self) -> bool {
        let began = Day::of(self.status.monitoring_since).date();
        self.status.days.first().is_none_or(|first| first.day < began)
    }
}

fn tone(day: &DayUptime) -> &'static str {
    match day.uptime {
        None => "none",
        Some(99.9..) => "good",
        Some(99.0..) => "warn",
        Some(_) => "bad",
    }
}

fn uptime(share: &Option<f64>) -> String {
    share.map_or_else(|| "not monitored".to_owned(), wording::percent)
}
