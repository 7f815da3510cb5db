//! Who is signed in, and their other accounts.

use askama::Template;
use shorthop_domain::Role;

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "team/overview.html")]
struct Overview<'a> {
    req: &'a PageRequest<'a>,
    others: Vec<(String, Role)>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let all = req.shortener().memberships(&req.caller).await?;
    let others = all.into_iter().skip(1).map(|it| (it.account.name, it.member.role)).collect();
    Ok(req.page("Account", &Overview { req, others }))
}

pub(crate) async fn switch(req: &PageRequest<'_>) -> Result<Done, Problem> {
    req.shortener().switch_account(&req.caller, req.form.get("to")).await?;
    Ok(Done::to("/links"))
}
