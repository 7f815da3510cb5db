//! An account's links.

use askama::Template;
use shorthop_service::views::{Account, LinkPage};

use crate::visit::{Outcome, Visit};
use crate::wording;

#[derive(Template)]
#[template(path = "account/list.html")]
struct List<'a> {
    v: &'a Visit<'a>,
    account: Account,
    page: Option<LinkPage>,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    let account = v.shortener().account(&v.caller).await?.value;
    let page = v.attempt(v.shortener().own_links(&v.caller, &v.search()).await);
    Ok(v.page("My links", &List { v, account, page: page.map(|page| page.value) }))
}
