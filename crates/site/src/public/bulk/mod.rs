//! Shortening many URLs, one to a line.

mod lines;
mod list;

use askama::Template;
use shorthop_service::{BulkAllowance, MAX_BULK_URLS};

use self::list::{List, Row};
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

#[derive(Template)]
#[template(path = "public/bulk.html")]
struct Bulk<'a> {
    req: &'a PageRequest<'a>,
    list: Option<List>,
    allowance: Option<BulkAllowance>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let allowance = req.shortener().bulk_allowance(&req.caller).await;
    let list: Option<List> = req.result();
    // Only the page for an unsent form can still show corrections to a list that is gone.
    if list.is_none() && is_correction(req) {
        return Err(list_is_gone());
    }
    Ok(req.page("Shorten many links", &Bulk { req, list, allowance }))
}

/// Takes a new list, or corrections to the refused lines of the one on the page.
pub(crate) async fn shorten(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (mut list, lines) = if is_correction(req) {
        let list: List = req.result().ok_or_else(list_is_gone)?;
        let lines = corrections(req, &list);
        if lines.is_empty() {
            return Err(Problem::invalid("Fill in at least one of the refused lines first."));
        }
        (list, lines)
    } else {
        let domain = req.form.get("domain").to_owned();
        (List { domain, ..List::default() }, lines::numbered(req.form.get("urls")))
    };
    let urls = Vec::from_iter(lines.iter().map(|(_, url)| url.as_str()));
    let results = req.shortener().shorten_all_on(&req.caller, &list.domain, &urls).await?.value;
    for ((line, typed), result) in lines.into_iter().zip(results) {
        list.set(line, typed, result);
    }
    Ok(Done::to("/bulk").with(list))
}

pub(crate) async fn download(req: &PageRequest<'_>) -> Outcome {
    let list: List = req.result().ok_or_else(list_is_gone)?;
    Ok(crate::download::csv(list.csv(), "attachment; filename=\"links.csv\""))
}

fn is_correction(req: &PageRequest<'_>) -> bool {
    req.form.find("correct").is_some()
}

/// The refused lines that were changed, or else all of them, since a refusal can lapse.
fn corrections(req: &PageRequest<'_>, list: &List) -> Vec<(usize, String)> {
    let (mut changed, mut same) = (Vec::new(), Vec::new());
    for row in list.refused() {
        match shorthop_domain::trim_pasted(req.form.get(&row.field())) {
            "" => {}
            // An input drops the line breaks of its value.
            typed if typed == row.typed.replace(['\n', '\r'], "") => {
                same.push((row.line, row.typed.clone()));
            }
            typed => changed.push((row.line, typed.to_owned())),
        }
    }
    if changed.is_empty() { same } else { changed }
}

fn list_is_gone() -> Problem {
    let message = "That list is no longer kept. Send it again: its URLs get the same links.";
    Problem::gone(message)
}

impl Bulk<'_> {
    /// `path`, for the list that this page shows.
    fn for_list(&self, path: &str) -> String {
        match self.list {
            Some(_) => place::with(path, place::DONE, self.req.query.get(place::DONE)),
            None => path.to_owned(),
        }
    }

    /// The one that was chosen last.
    fn domain(&self) -> &str {
        let of_list = self.list.as_ref().map(|list| list.domain.as_str());
        self.req.form.find("domain").or(of_list).unwrap_or_default()
    }

    fn typed<'a>(&'a self, row: &'a Row) -> &'a str {
        self.req.form.find(&row.field()).unwrap_or(&row.typed)
    }
}
