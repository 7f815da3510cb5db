//! Changing one's own password.

use askama::Template;
use shorthop_domain::Email;

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "sign_in/password.html")]
struct Password<'a> {
    req: &'a PageRequest<'a>,
    email: &'a Email,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(match req.caller.member().filter(|member| member.password_hash.is_some()) {
        Some(member) => req.page("Change your password", &Password { req, email: &member.email }),
        None => req.redirect("/account"),
    })
}

pub(crate) async fn change(req: &PageRequest<'_>) -> Result<Done, Problem> {
    if req.form.find("shown").is_some_and(|shown| Some(shown) != req.caller.account_name()) {
        return Err(Problem::invalid("Nothing was changed: you are now in another account."));
    }
    let (current, new) = (req.form.get("password"), req.form.get("new_password"));
    let session = req.shortener().change_password(&req.caller, req.address, current, new).await?;
    let notice = "Your password was changed, and your other browsers were signed out.";
    Ok(Done::to("/account").saying(notice).signing_in(&session))
}
