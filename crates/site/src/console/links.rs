//! Finding anyone's link, and what has happened to it.

use askama::Template;
use shorthop_domain::Cause;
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

    fn describe(&self, event: &Event) -> String {
        let mut sentence = self.detail.describe(event);
        sentence[..1].make_ascii_uppercase();
        sentence
    }
}
