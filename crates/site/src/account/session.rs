//! Signing in and out.

use askama::Template;
use shorthop_domain::ApiKey;

use crate::cookie;
use crate::request::{Outcome, PageRequest};

const TITLE: &str = "Sign in";

#[derive(Template)]
#[template(path = "account/login.html")]
struct Login<'a> {
    req: &'a PageRequest<'a>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page(TITLE, &Login { req }))
}

pub(crate) async fn sign_in(req: &PageRequest<'_>) -> Outcome {
    let key = req.form.get("key");
    let Some(caller) = req.attempt(req.shortener().authenticate(req.address, Some(key)).await)
    else {
        return show(req).await;
    };
    let usual = if caller.is_admin() { "/admin" } else { "/links" };
    let mut response = req.redirect(req.own_page("next").unwrap_or(usual));
    cookie::write(response.headers_mut(), req.site.pages.site_base(), ApiKey::parse(key).as_ref());
    Ok(response)
}

pub(crate) async fn sign_out(req: &PageRequest<'_>) -> Outcome {
    let mut response = req.redirect("/");
    cookie::write(response.headers_mut(), req.site.pages.site_base(), None);
    Ok(response)
}
