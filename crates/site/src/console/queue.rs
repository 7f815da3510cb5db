//! The reported links, most reported first.

use askama::Template;
use shorthop_service::{QueuePage, QueueView};

use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

/// Each view, with its name in the query and on the page.
const VIEWS: [(QueueView, &str, &str); 3] = [
    (QueueView::Open, "", "Open"),
    (QueueView::Disabled, "disabled", "On disabled links"),
    (QueueView::Dismissed, "dismissed", "Dismissed"),
];

#[derive(Template)]
#[template(path = "console/queue.html")]
struct Queue<'a> {
    req: &'a PageRequest<'a>,
    view: QueueView,
    /// The path, the label and the number of entries of each view, and whether it is this one.
    tabs: Vec<(String, &'static str, u64, bool)>,
    first_page: String,
    page: Option<QueuePage>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let asked = VIEWS.into_iter().find(|(_, name, _)| *name == req.query.get("view"));
    let ((view, name, _), mut tabs) = (asked.unwrap_or(VIEWS[0]), Vec::new());
    for (other, name, label) in VIEWS {
        tabs.push((path_of(name), label, operator.queue_length(other).await?, other == view));
    }
    let page = req.attempt(operator.queue(view, None, req.query.get("cursor")).await);
    Ok(req.page("Reports", &Queue { req, view, tabs, first_page: path_of(name), page }))
}

fn path_of(view: &str) -> String {
    if view.is_empty() {
        "/admin/reports".to_owned()
    } else {
        place::with("/admin/reports", "view", view)
    }
}

fn ids(page: &QueuePage) -> String {
    Vec::from_iter(page.entries.iter().map(|entry| entry.id.to_string())).join(" ")
}
