//! Erasing a link, after a page that says what that means.

use askama::Template;
use shorthop_service::views::{Erasure, LinkDetail};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

#[derive(Template)]
#[template(path = "console/erase.html")]
struct Confirmation<'a> {
    req: &'a PageRequest<'a>,
    version: String,
    detail: LinkDetail,
    erasure: Erasure,
}

pub(crate) async fn confirm(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let (version, detail) = (operator.version_of(req.link).await?, operator.link(req.link).await?);
    let erasure = operator.preview_erasure(req.link).await?;
    let title = format!("Erase {}", detail.link.label());
    Ok(req.page(&title, &Confirmation { req, version, detail, erasure }))
}

pub(crate) async fn erase(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let operator = req.shortener().operator(&req.caller)?;
    let erasure = operator.erase(req.link, req.form.find("shown")).await?;
    let code = operator.link(req.link).await?.link.full_code();
    let done = Done::to(place::of_link("/admin/links", &code, ""));
    if erasure.already_erased {
        return Ok(done.warning("Nothing changed: that was already erased."));
    }
    let (erased, remains) = (format!("Erased {}.", code.label()), erasure.remains().join(" "));
    Ok(if remains.is_empty() {
        done.saying(erased)
    } else {
        done.warning(format!("{erased} {remains}"))
    })
}
