//! Finding anyone's link, and what has happened to it.

use askama::Template;
use shorthop_domain::{Action, Cause};
use shorthop_service::views::{Event, LinkDetail, LinkPage};

use super::action::{self, Done};
use crate::visit::{Outcome, Visit};
use crate::wording;

#[derive(Template)]
#[template(path = "console/links.html")]
struct Search<'a> {
    v: &'a Visit<'a>,
    done: Option<Done>,
    page: Option<LinkPage>,
}

#[derive(Template)]
#[template(path = "console/link.html")]
struct History<'a> {
    v: &'a Visit<'a>,
    done: Option<Done>,
    detail: LinkDetail,
}

pub(crate) async fn search(v: &Visit<'_>) -> Outcome {
    let (operator, done) = action::perform(v).await?;
    let page = v.attempt(operator.links(&v.search()).await);
    Ok(v.page("All links", &Search { v, done, page }))
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    let (operator, done) = action::perform(v).await?;
    let detail = operator.link(v.code).await?;
    Ok(v.page(&format!("History of /{}", detail.link.code), &History { v, done, detail }))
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
