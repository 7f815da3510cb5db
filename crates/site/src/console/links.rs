//! Finding anyone's link, and what has happened to it.

use askama::Template;
use shorthop_domain::{Action, Cause};
use shorthop_service::views::{Event, LinkDetail, LinkPage};
use shorthop_service::{Operator, QueueEntry, QueueView};

use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

#[derive(Template)]
#[template(path = "console/links.html")]
struct Search<'a> {
    req: &'a PageRequest<'a>,
    page: Option<LinkPage>,
}

#[derive(Template)]
#[template(path = "console/link.html")]
struct History<'a> {
    req: &'a PageRequest<'a>,
    version: String,
    detail: LinkDetail,
    entries: Vec<QueueEntry>,
}

pub(crate) async fn search(req: &PageRequest<'_>) -> Outcome {
    let page = req.attempt(req.shortener().operator(&req.caller)?.links(&req.search()).await);
    Ok(req.page("All links", &Search { req, page }))
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let (version, detail) = (operator.version_of(req.link).await?, operator.link(req.link).await?);
    let mut entries = Vec::new();
    for view in [QueueView::Open, QueueView::Disabled, QueueView::Dismissed] {
        entries.extend(operator.queue(view, Some(req.link), "").await?.entries);
    }
    let title = format!("History of {}", detail.link.label());
    Ok(req.page(&title, &History { req, version, detail, entries }))
}

impl History<'_> {
    fn is_held_by(&self, cause: Cause) -> bool {
        self.detail.held_by.contains(&cause)
    }

    /// Whether lifting the holds of these causes would leave none.
    fn is_held_only_by(&self, causes: &[Cause]) -> bool {
        self.detail.held_by.iter().all(|cause| causes.contains(cause))
    }

    /// For the buttons that act on the present destination, which must not pass for a report's.
    fn labels(&self) -> [&'static str; 2] {
        let mut open = self.entries.iter().filter(|entry| entry.dismissed_at.is_none());
        match open.any(|entry| entry.url != self.detail.link.url) {
            true => ["Disable for its new destination", "Block its new domain…"],
            false => ["Disable link", "Block domain…"],
        }
    }

    /// The label of the button that lifts the operator's hold and any report's or wave's, if there is one.
    fn enable_label(&self) -> Option<&'static str> {
        const LIFTED: [Cause; 3] = Operator::LIFTED_BY_ENABLING;
        let expiry = self.detail.link.standing.and_then(|standing| standing.expires_at);
        let label = if !self.is_held_only_by(&LIFTED) {
            "Lift hold; it stays disabled"
        } else if expiry.is_some_and(|at| at <= self.req.shortener().store().now()) {
            "Lift hold; it stays expired"
        } else {
            "Enable link"
        };
        LIFTED.into_iter().any(|cause| self.is_held_by(cause)).then_some(label)
    }

    fn describe(&self, event: &Event) -> String {
        let mut sentence = self.detail.describe(event);
        sentence[..1].make_ascii_uppercase();
        sentence
    }
}

fn detail_of(event: &Event) -> String {
    match (event.action, event.detail.parse()) {
        (Action::ExpiryChanged, Ok(time)) => wording::moment(time),
        (Action::Noted, _) => wording::compact(&event.detail),
        // The history does not say which URL, and it need not be the present one.
        _ if event.cause == Cause::Operator && event.detail == "this URL" => {
            "for a reported URL".to_owned()
        }
        _ => event.detail.clone(),
    }
}
