//! Reporting a link, from this page or from its preview on the short-link host.

use askama::Template;

use crate::request::{Outcome, PageRequest};

const TITLE: &str = "Report a link";

#[derive(Template)]
#[template(path = "public/report.html")]
struct Report<'a> {
    req: &'a PageRequest<'a>,
    link: &'a str,
    sent: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page(TITLE, &Report { req, link: req.query.get("short_url"), sent: false }))
}

pub(crate) async fn send(req: &PageRequest<'_>) -> Outcome {
    let (link, reason) = (req.form.get("short_url"), req.form.get("reason"));
    let sent = req.attempt(req.shortener().report(&req.anonymous(), link, reason).await).is_some();
    Ok(req.page(TITLE, &Report { req, link, sent }))
}
