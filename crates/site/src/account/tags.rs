//! An account's tags: renaming and removing them.

use askama::Template;
use shorthop_service::ErrorCode;
use shorthop_service::views::TagPage;

use crate::request::{Outcome, PageRequest};
use crate::wording;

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

pub(crate) async fn change(req: &PageRequest<'_>) -> Outcome {
    let (shortener, tag) = (req.shortener(), req.query.get("tag"));
    let changed = match req.form.find("remove") {
        Some(_) => shortener.remove_tag(&req.caller, tag).await.map(|_| "removed"),
        None => {
            shortener.rename_tag(&req.caller, tag, req.form.get("name")).await.map(|_| "renamed")
        }
    };
    // After a double click, or in a second tab.
    let changed =
        changed.or_else(|it| if it.code() == ErrorCode::NotFound { Ok("gone") } else { Err(it) });
    match req.attempt(changed) {
        Some(notice) => Ok(req.redirect(&format!("/account/tags?{notice}"))),
        None => show(req).await,
    }
}
