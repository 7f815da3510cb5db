//! Requests for an account.

use askama::Template;
use shorthop_service::ErrorCode;
use shorthop_service::views::Signup;

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::wording::{self, counted};

#[derive(Template)]
#[template(path = "console/signups.html")]
struct List<'a> {
    req: &'a PageRequest<'a>,
    signups: Vec<Signup>,
}

pub(crate) async fn list(req: &PageRequest<'_>) -> Outcome {
    let signups = req.shortener().operator(&req.caller)?.signups().await?.signups;
    Ok(req.page("Requests for an account", &List { req, signups }))
}

/// Acts on the requests that the form names, and on none that came since.
pub(crate) async fn decide(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (operator, done) = (req.shortener().operator(&req.caller)?, Done::to(req.here()));
    let ids =
        req.form.get("ids").split_whitespace().map(str::parse).collect::<Result<Vec<i64>, _>>();
    let notice = match (req.form.get("action"), ids.as_deref()) {
        ("approve", Ok(&[id])) => (operator.approve_signup(id, req.form.get("name")).await)
            .map(|account| format!("Made {}. Its owner can sign in now.", account.name)),
        ("reject", Ok(ids)) => (operator.reject_signups(ids).await)
            .map(|rejected| format!("Rejected {}.", counted(rejected, "request"))),
        _ => return Err(Problem::no_such_action()),
    };
    match notice {
        Err(error) if error.code() == ErrorCode::NotFound => {
            Ok(done.warning("Nothing changed: that had been decided already."))
        }
        notice => Ok(done.saying(notice?)),
    }
}

impl List<'_> {
    fn all_ids(&self) -> String {
        Vec::from_iter(self.signups.iter().map(|it| it.id.to_string())).join(" ")
    }

    /// What was typed for it, if its form was refused.
    fn name_for<'a>(&'a self, signup: &'a Signup) -> &'a str {
        let is_its_form = self.req.form.get("ids").parse() == Ok(signup.id);
        self.req.form.find("name").filter(|_| is_its_form).unwrap_or(&signup.name)
    }
}
