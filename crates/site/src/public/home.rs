//! Shortening one URL.

use askama::Template;
use shorthop_service::NewLink;
use shorthop_service::views::Shortened;

use crate::visit::{Outcome, Visit};

const TITLE: &str = "Shorten a link";

#[derive(Template)]
#[template(path = "public/home.html")]
struct Home<'a> {
    v: &'a Visit<'a>,
    made: Option<Shortened>,
}

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    Ok(v.page(TITLE, &Home { v, made: None }))
}

pub(crate) async fn shorten(v: &Visit<'_>) -> Outcome {
    let wanted = NewLink::to(v.form.get("url"))
        .alias(v.form.get("alias"))
        .expires_at(v.form.get("expires_at"));
    let made = v.attempt(v.shortener().shorten(&v.caller, wanted).await);
    Ok(v.page(TITLE, &Home { v, made: made.map(|made| made.value) }))
}

impl Home<'_> {
    /// What was typed stays until it has become a link.
    fn typed(&self, field: &str) -> &str {
        if self.made.is_some() { "" } else { self.v.form.get(field) }
    }
}
