//! Deleting a link, which its owner cannot take back.

use askama::Template;
use shorthop_service::views::Link;

use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "account/delete.html")]
struct Confirmation<'a> {
    req: &'a PageRequest<'a>,
    link: Link,
}

pub(crate) async fn confirm(req: &PageRequest<'_>) -> Outcome {
    let link = req.shortener().own_link(&req.caller, req.code).await?.value;
    Ok(req.page("Delete a link", &Confirmation { req, link }))
}

pub(crate) async fn delete(req: &PageRequest<'_>) -> Outcome {
    req.shortener().delete_link(&req.caller, req.code).await?;
    Ok(req.redirect("/links?deleted"))
}
