//! Reporting a link, from this page or from its preview on the short-link host.

use askama::Template;
use shorthop_service::ErrorCode;

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "public/report.html")]
struct Report<'a> {
    req: &'a PageRequest<'a>,
    link: &'a str,
    sent: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let link = req.form.find("short_url").unwrap_or_else(|| req.query.get("short_url"));
    Ok(req.page("Report a link", &Report { req, link, sent: req.result().unwrap_or(false) }))
}

pub(crate) async fn send(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (link, reason) = (req.form.get("short_url"), req.form.get("reason"));
    match req.shortener().report(&req.anonymous(), link, reason).await {
        Ok(_) => Ok(Done::to("/report").with(true)),
        Err(error) if error.code() == ErrorCode::NotFound => {
            Err(Problem::from(error).on("short_url"))
        }
        Err(error) => Err(error.into()),
    }
}
