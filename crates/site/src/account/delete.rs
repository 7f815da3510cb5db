//! Deleting a link, which its owner cannot take back.

use askama::Template;
use shorthop_service::views::Link;

use super::edit_form::digest;
use crate::place;
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "account/delete.html")]
struct Confirmation<'a> {
    req: &'a PageRequest<'a>,
    link: Link,
}

pub(crate) async fn confirm(req: &PageRequest<'_>) -> Outcome {
    let link = req.shortener().own_link(&req.caller, req.link).await?.value;
    Ok(req.page("Delete a link", &Confirmation { req, link }))
}

pub(crate) async fn delete(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let link = req.shortener().own_link(&req.caller, req.link).await?.value;
    if req.form.find("shown").is_some_and(|shown| shown != digest("url", &link.url)) {
        let message = "Nothing was deleted: the link's destination has changed since you opened \
            this page. This is where it leads now.";
        return Err(Problem::invalid(message));
    }
    req.shortener().delete_link(&req.caller, req.link).await?;
    Ok(Done::to(req.back("/links")).saying(format!("Deleted {}.", link.label())))
}
