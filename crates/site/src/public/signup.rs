//! Asking for an account.

use askama::Template;
use shorthop_service::SignupRequest;

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "public/signup.html")]
struct Signup<'a> {
    req: &'a PageRequest<'a>,
    was_sent: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    if !req.shortener().takes_signups() {
        return Err(Problem::gone("Accounts here come from whoever runs this site."));
    }
    Ok(req.page("Ask for an account", &Signup { req, was_sent: req.result() == Some(true) }))
}

pub(crate) async fn send(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let [name, email, password, note] =
        ["name", "email", "password", "note"].map(|it| req.form.get(it));
    req.shortener()
        .request_account(req.address, SignupRequest { name, email, password, note })
        .await?;
    Ok(Done::to("/signup").with(true))
}
