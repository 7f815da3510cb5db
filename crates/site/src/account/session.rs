//! Signing in and out.

use askama::Template;
use shorthop_domain::ApiKey;

use crate::cookie;
use crate::visit::{Outcome, Visit};

const TITLE: &str = "Sign in";

/// Where signing in may lead. With any other `next`, a link could send people to another site.
const NEXT: [&str; 4] = ["/", "/bulk", "/links", "/admin"];

#[derive(Template)]
#[template(path = "account/login.html")]
struct Login<'a> {
    v: &'a Visit<'a>,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    Ok(v.page(TITLE, &Login { v }))
}

pub(crate) async fn sign_in(v: &Visit<'_>) -> Outcome {
    let key = v.form.get("key");
    let Some(caller) = v.attempt(v.shortener().authenticate(v.address, Some(key)).await) else {
        return show(v).await;
    };
    let usual = if caller.is_admin() { "/admin" } else { "/links" };
    let next = NEXT.into_iter().find(|&path| path == v.query.get("next"));
    let mut response = v.redirect(next.unwrap_or(usual));
    cookie::write(response.headers_mut(), v.site.pages.site_base(), ApiKey::parse(key).as_ref());
    Ok(response)
}

pub(crate) async fn sign_out(v: &Visit<'_>) -> Outcome {
    let mut response = v.redirect("/");
    cookie::write(response.headers_mut(), v.site.pages.site_base(), None);
    Ok(response)
}
