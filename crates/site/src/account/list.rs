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
    if let Some(names) = req.result::<Vec<String>>() {
        return super::many::confirm(req, &names).await;
    }
    let account = req.shortener().account(&req.caller).await?.value;
    let page = req.attempt(req.shortener().own_links(&req.caller, &req.search()).await);
    Ok(req.page("My links", &List { req, account, page: page.map(|page| page.value) }))
}

impl List<'_> {
    /// The report over the same tag and domain as the list.
    fn report_path(&self) -> String {
        let given = self.req.query.pairs().filter(|(_, value)| !value.is_empty());
        let kept = given.filter(|(name, _)| ["tag", "domain"].contains(name));
        kept.fold("/account/stats".to_owned(), |path, (name, value)| {
            place::with(&path, name, value)
        })
    }
}
