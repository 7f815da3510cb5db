//! Shortening one URL.

use askama::Template;
use shorthop_service::input::{self, LinkRequest};
use shorthop_service::views::Shortened;

use crate::request::{Outcome, PageRequest};

const TITLE: &str = "Shorten a link";

#[derive(Template)]
#[template(path = "public/home.html")]
struct Home<'a> {
    req: &'a PageRequest<'a>,
    made: Option<Shortened>,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page(TITLE, &Home { req, made: None }))
}

pub(crate) async fn shorten(req: &PageRequest<'_>) -> Outcome {
    let wanted = input::from_form::<LinkRequest>(req.form.pairs())?.into();
    let made = req.attempt(req.shortener().shorten(&req.caller, wanted).await);
    Ok(req.page(TITLE, &Home { req, made: made.map(|made| made.value) }))
}

impl Home<'_> {
    /// What was typed stays until it has become a link.
    fn typed(&self, field: &str) -> &str {
        if self.made.is_some() { "" } else { self.req.form.get(field) }
    }

    fn has_typed_labels(&self) -> bool {
        let is_typed = |field| !self.req.form.get(field).trim().is_empty();
        !self.req.caller.is_anonymous() && (is_typed("title") || is_typed("tags"))
    }
}
