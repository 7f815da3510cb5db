//! The components and the last 90 days.

use askama::Template;
use shorthop_status::{DayUptime, Health, Status};

use crate::visit::{Outcome, Visit};
use crate::wording;

#[derive(Template)]
#[template(path = "public/status.html")]
struct StatusPage {
    status: Status,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    Ok(v.page("Status", &StatusPage { status: v.site.monitor.status().await }))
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
