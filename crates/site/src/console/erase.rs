//! Erasing a link, after a page that says what that means.

use askama::Template;
use shorthop_service::views::{Erasure, LinkDetail};

use crate::forms::Done;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};
use crate::wording;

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
    let (version, detail) = (operator.version_of(req.code).await?, operator.link(req.code).await?);
    let erasure = operator.preview_erasure(req.code).await?;
    let title = format!("Erase /{}", detail.link.code);
    Ok(req.page(&title, &Confirmation { req, version, detail, erasure }))
}

pub(crate) async fn erase(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let operator = req.shortener().operator(&req.caller)?;
    let erasure = operator.erase(req.code, req.form.find("shown")).await?;
    let done = Done::to(format!("/admin/links/{}", erasure.code));
    if erasure.already_erased {
        return Ok(done.warning("Nothing changed: that was already erased."));
    }
    let (erased, remains) = (format!("Erased /{}.", erasure.code), erasure.remains().join(" "));
    Ok(if remains.is_empty() {
        done.saying(erased)
    } else {
        done.warning(format!("{erased} {remains}"))
    })
}
