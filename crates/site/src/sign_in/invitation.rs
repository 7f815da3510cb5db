//! Opening an invitation, and setting a password with it.

use askama::Template;
use shorthop_domain::{Email, Role};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "sign_in/invitation.html")]
struct Invitation<'a> {
    req: &'a PageRequest<'a>,
    account: &'a str,
    email: &'a Email,
    role: Role,
    /// Whether it only resets a password.
    has_joined: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let invited = req.shortener().invitation(req.address, req.query.get("code")).await;
    let Some(invited) = req.attempt(invited) else { return Ok(super::page(req, None)) };
    let (account, member) = (&invited.account.name, &invited.member);
    let (email, role, has_joined) = (&member.email, member.role, member.has_joined());
    Ok(req.page("Choose a password", &Invitation { req, account, email, role, has_joined }))
}

pub(crate) async fn accept(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (code, password) = (req.query.get("code"), req.form.get("password"));
    let session = req.shortener().accept_invitation(req.address, code, password).await?;
    Ok(Done::to(super::first_page_of(req, &session).await?).signing_in(&session))
}
