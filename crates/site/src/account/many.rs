//! Tagging, expiring or deleting the links that are ticked in the list.

use askama::Template;
use shorthop_domain::Tag;
use shorthop_service::views::Link;
use shorthop_service::{ManyChange, ManyOutcome};

use super::edit_form::digest;
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::wording::counted;

/// A notice names so many of the links that were left as they were.
const REFUSALS_SHOWN: usize = 3;

#[derive(Template)]
#[template(path = "account/delete_many.html")]
struct Confirmation<'a> {
    req: &'a PageRequest<'a>,
    links: Vec<Link>,
}

pub(crate) async fn perform(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let mut names = Vec::from_iter(req.ticked_links());
    names.sort_unstable();
    names.dedup();
    if names.is_empty() {
        return Err(Problem::invalid("Tick the links first."));
    }
    let (done, tag) =
        (Done::to(req.here()), || Tag::parse(req.form.get("name")).map_err(|it| it.on("name")));
    let (change, verb) = match req.form.get("action") {
        "tag" => (ManyChange::Tag(tag()?), "Tagged"),
        "untag" => (ManyChange::Untag(tag()?), "Took the tag off"),
        "expire" => (ManyChange::Expire, "Expired"),
        "delete" => {
            let Some(shown) = req.form.find("shown") else { return Ok(done.with(names)) };
            if shown != version(&req.shortener().own_links_named(&req.caller, &names).await?.value)
            {
                let notice = "Nothing was deleted: one of these has changed since you were asked.";
                return Ok(done.with(names).warning(notice));
            }
            (ManyChange::Delete, "Deleted")
        }
        _ => return Err(Problem::invalid("Press one of the buttons.")),
    };
    let outcome = req.shortener().change_many(&req.caller, &names, &change).await?.value;
    let notice = describe(verb, &outcome, names.len() as u64);
    Ok(if outcome.changed == names.len() as u64 {
        done.saying(notice)
    } else {
        done.warning(notice)
    })
}

/// The page that asks whether the links with these `names` are to be deleted.
pub(super) async fn confirm(req: &PageRequest<'_>, names: &[String]) -> Outcome {
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let links = req.shortener().own_links_named(&req.caller, &names).await?.value;
    Ok(req.page("Delete links", &Confirmation { req, links }))
}

impl Confirmation<'_> {
    fn how_many(&self) -> String {
        counted(self.links.len() as u64, "link")
    }
}

fn version(links: &[Link]) -> String {
    digest("urls", &Vec::from_iter(links.iter().map(|link| link.url.as_str())).join(" "))
}

fn describe(verb: &str, outcome: &ManyOutcome, ticked: u64) -> String {
    let ManyOutcome { changed, unchanged, refused } = outcome;
    let mut sentences = vec![format!("{verb} {}.", counted(*changed, "link"))];
    sentences.extend((*unchanged > 0).then(|| format!("{unchanged} needed no change.")));
    // The last is what stopped the rest, if anything did.
    let named = &refused[refused.len().saturating_sub(REFUSALS_SHOWN)..];
    sentences.extend(named.iter().map(|(link, why)| format!("Not {link}: {why}")));
    let others = ticked - changed - unchanged - named.len() as u64;
    sentences.extend((others > 0).then(|| format!("{others} more could not be changed.")));
    sentences.join(" ")
}
