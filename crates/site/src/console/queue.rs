//! The reported links, most reported first.

use askama::Template;
use shorthop_domain::LinkState;
use shorthop_service::views::ReportedLink;

use super::action::{self, Done};
use crate::request::{Outcome, PageRequest};
use crate::wording;

const ENTRIES_SHOWN: usize = 50;

#[derive(Template)]
#[template(path = "console/queue.html")]
struct Queue<'a> {
    req: &'a PageRequest<'a>,
    done: Option<Done>,
    entries: Vec<ReportedLink>,
    has_more: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let (operator, done) = action::perform(req).await?;
    let mut entries = operator.reports(ENTRIES_SHOWN as u32 + 1).await?;
    let has_more = entries.len() > ENTRIES_SHOWN;
    entries.truncate(ENTRIES_SHOWN);
    Ok(req.page("Reports", &Queue { req, done, entries, has_more }))
}

fn is_disabled(entry: &ReportedLink) -> bool {
    entry.link.standing.is_some_and(|standing| standing.state == LinkState::Disabled)
}
