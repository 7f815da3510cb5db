//! Finding anyone's link, and what has happened to it.

use askama::Template;
use shorthop_domain::{Action, Cause};
use shorthop_service::views::{Event, LinkDetail, LinkPage};

use super::action::{self, Done};
use crate::request::{Outcome, PageRequest};
use crate::wording;

#[derive(Template)]
#[template(path = "console/links.html")]
struct Search<'a> {
    req: &'a PageRequest<'a>,
    done: Option<Done>,
    page: Option<LinkPage>,
}

#[derive(Template)]
#[template(path = "console/link.html")]
struct History<'a> {
    req: &'a PageRequest<'a>,
    done: Option<Done>,
    detail: LinkDetail,
}

pub(crate) async fn search(req: &PageRequest<'_>) -> Outcome {
    let (operator, done) = action::perform(req).await?;
    let page = req.attempt(operator.links(&req.search()).await);
    Ok(req.page("All links", &Search { req, done, page }))
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let (operator, done) = action::perform(req).await?;
    let detail = operator.link(req.code).await?;
    Ok(req.page(&format!("History of /{}", detail.link.code), &History { req, done, detail }))
}

impl History<'_> {
    fn is_held_by(&self, cause: Cause) -> bool {
        self.detail.held_by.contains(&cause)
    }

    fn holders(&self) -> String {
        Vec::from_iter(self.detail.held_by.iter().map(|&cause| actor(cause))).join(", ")
    }
}

fn describe(event: &Event) -> String {
    let what = match event.action {
        Action::Held => "Disabled",
        Action::Released => "Released",
        Action::Edited => "Destination changed",
        Action::ExpiryChanged => "Expiry changed",
        other => other.as_str(),
    };
    format!("{what} by {}", actor(event.cause))
}

fn actor(cause: Cause) -> &'static str {
    match cause {
        Cause::Operator => "the operator",
        Cause::Block => "a block",
        Cause::Feed => "a blocklist feed",
        Cause::Report => "the check of a report",
        Cause::Owner => "its owner",
        other => other.as_str(),
    }
}
