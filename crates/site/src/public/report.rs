//! Reporting a link, from this page or from its preview on the short-link host.

use askama::Template;

use crate::visit::{Outcome, Visit};

const TITLE: &str = "Report a link";

#[derive(Template)]
#[template(path = "public/report.html")]
struct Report<'a> {
    v: &'a Visit<'a>,
    link: &'a str,
    sent: bool,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    Ok(v.page(TITLE, &Report { v, link: v.query.get("short_url"), sent: false }))
}

pub(crate) async fn send(v: &Visit<'_>) -> Outcome {
    let (link, reason) = (v.form.get("short_url"), v.form.get("reason"));
    let sent = v.attempt(v.shortener().report(&v.anonymous(), link, reason).await).is_some();
    Ok(v.page(TITLE, &Report { v, link, sent }))
}
