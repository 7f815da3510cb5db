//! An account's tags: renaming and removing them.

use askama::Template;
use shorthop_service::ErrorCode;
use shorthop_service::views::TagPage;

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

#[derive(Template)]
#[template(path = "account/tags.html")]
struct Tags<'a> {
    req: &'a PageRequest<'a>,
    page: TagPage,
}

#[derive(Template)]
#[template(path = "account/tag.html")]
struct Tag<'a> {
    req: &'a PageRequest<'a>,
    tag: &'a str,
}

pub(crate) async fn list(req: &PageRequest<'_>) -> Outcome {
    let page = req.shortener().tags(&req.caller, req.query.get("cursor")).await?.value;
    Ok(req.page("My tags", &Tags { req, page }))
}

/// The tag is in the query, since a path cannot hold a tag such as `..`.
pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    match req.query.get("tag") {
        "" => Ok(req.redirect("/account/tags")),
        tag => Ok(req.page("Change a tag", &Tag { req, tag })),
    }
}

pub(crate) async fn change(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (shortener, tag) = (req.shortener(), req.query.get("tag"));
    let changed = match req.form.find("remove") {
        Some(_) => {
            let removed = shortener.remove_tag(&req.caller, tag).await;
            removed.map(|_| "The tag was removed. Its links are still there.")
        }
        None => {
            let renamed = shortener.rename_tag(&req.caller, tag, req.form.get("name")).await;
            renamed.map(|_| "The tag was renamed.")
        }
    };
    let done = Done::to(req.back("/account/tags"));
    match changed {
        Err(error) if error.code() == ErrorCode::NotFound => {
            Ok(done
                .warning("That tag has already been renamed or removed. These are your tags now."))
        }
        changed => Ok(done.saying(changed?)),
    }
}
