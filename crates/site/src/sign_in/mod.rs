//! Signing in and out.

pub(crate) mod invitation;
pub(crate) mod password;
pub(crate) mod provider;

use askama::Template;
use shorthop_domain::ApiKey;
use shorthop_pages::Response;
use shorthop_service::{Caller, Scope, SignedIn};

use crate::cookie::{CookieValue, Ended};
use crate::place;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "sign_in/login.html")]
struct Login<'a> {
    req: &'a PageRequest<'a>,
    /// The page to go on to.
    next: Option<&'a str>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(page(req, req.own_page("next")))
}

pub(crate) async fn sign_in(req: &PageRequest<'_>) -> Outcome {
    let next = req.own_page("next");
    let signed_in = match req.form.find("email") {
        Some(email) => with_password(req, email, next).await,
        None => with_key(req, next).await,
    };
    Ok(req.attempt(signed_in).unwrap_or_else(|| page(req, next)))
}

pub(crate) async fn sign_out(req: &PageRequest<'_>) -> Outcome {
    req.set_cookie(CookieValue::Nothing);
    Ok(req.redirect("/"))
}

fn page(req: &PageRequest<'_>, next: Option<&str>) -> Response {
    req.page("Sign in", &Login { req, next })
}

async fn with_password(req: &PageRequest<'_>, email: &str, next: Option<&str>) -> Outcome {
    let session = req.shortener().sign_in(req.address, email, req.form.get("password")).await?;
    enter(req, session, next).await
}

async fn with_key(req: &PageRequest<'_>, next: Option<&str>) -> Outcome {
    let key = req.form.get("key");
    let caller = req.shortener().authenticate(req.address, Some(key)).await?;
    req.set_cookie(ApiKey::parse(key).map_or(CookieValue::Nothing, CookieValue::Key));
    Ok(req.redirect(next.unwrap_or(first_page(&caller))))
}

/// Someone with several accounts first sees which one they are in.
async fn enter(req: &PageRequest<'_>, session: SignedIn, next: Option<&str>) -> Outcome {
    let usual =
        if session.accounts > 1 { "/account" } else { first_page_of(req, &session).await? };
    req.set_cookie(CookieValue::Session(session.token));
    Ok(req.redirect(next.unwrap_or(usual)))
}

async fn first_page_of(req: &PageRequest<'_>, session: &SignedIn) -> Result<&'static str, Problem> {
    Ok(first_page(&req.shortener().authenticate_session(req.address, &session.token).await?))
}

fn first_page(caller: &Caller) -> &'static str {
    let pages = [(Scope::Admin, "/admin"), (Scope::Read, "/links"), (Scope::Create, "/")];
    pages.iter().find(|(scope, _)| caller.scopes().has(*scope)).map_or("/account", |page| page.1)
}

impl Login<'_> {
    fn onward(&self, path: &str) -> String {
        self.next.map_or_else(|| path.to_owned(), |next| place::with(path, "next", next))
    }

    fn ended(&self) -> Option<Ended> {
        Ended::named(self.req.query.get("ended")).filter(|_| !self.req.was_refused())
    }

    /// Empty unless it was a key that was refused.
    fn key_error(&self) -> &str {
        let was_key = self.req.was_refused() && self.req.form.find("email").is_none();
        if was_key { self.req.any_error() } else { "" }
    }
}
