//! Deleting a link, which its owner cannot take back.

use askama::Template;
use shorthop_service::views::Link;

use crate::visit::{Outcome, Visit};

#[derive(Template)]
#[template(path = "account/delete.html")]
struct Confirmation<'a> {
    v: &'a Visit<'a>,
    link: Link,
}

pub(crate) async fn confirm(v: &Visit<'_>) -> Outcome {
    let link = v.shortener().own_link(&v.caller, v.code).await?.value;
    Ok(v.page("Delete a link", &Confirmation { v, link }))
}

pub(crate) async fn delete(v: &Visit<'_>) -> Outcome {
    v.shortener().delete_link(&v.caller, v.code).await?;
    Ok(v.redirect("/links?deleted"))
}
