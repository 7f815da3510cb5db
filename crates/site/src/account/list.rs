//! An account's links.

use askama::Template;
use shorthop_service::views::{Account, LinkPage};

use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

#[derive(Template)]
#[template(path = "account/list.html")]
struct List<'a> {
    req: &'a PageRequest<'a>,
    account: Account,
    page: Option<LinkPage>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let account = req.shortener().account(&req.caller).await?.value;
    let page = req.attempt(req.shortener().own_links(&req.caller, &req.search()).await);
    Ok(req.page("My links", &List { req, account, page: page.map(|page| page.value) }))
}
