//! Shortening one URL.

use askama::Template;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shorthop_domain::{Code, DomainName};
use shorthop_service::input::{self, LinkRequest};
use shorthop_service::views::Shortened;
use shorthop_service::{ErrorCode, Refusal, Scope};

use crate::link_options::{OptionsFold, as_the_api_takes};
use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

#[derive(Template)]
#[template(path = "public/home.html")]
struct Home<'a> {
    req: &'a PageRequest<'a>,
    made: Option<Made>,
    /// Only for someone with a key.
    options: Option<OptionsFold<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Made {
    code: String,
    domain: Option<DomainName>,
    short_url: String,
    url: String,
    expires_at: Option<Timestamp>,
    /// If that is still to come.
    starts_at: Option<Timestamp>,
    is_new: bool,
    is_owned: bool,
    /// Whether a title or tags were typed for a link that already had its own.
    kept_labels: bool,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let posted = as_the_api_takes(&req.form);
    let fold =
        || OptionsFold::new(req, |name| posted.get(name), Some("Shorten with these options"));
    let options = (!req.caller.is_anonymous()).then(fold);
    Ok(req.page("Shorten a link", &Home { req, made: req.result(), options }))
}

pub(crate) async fn shorten(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let wanted = input::from_form::<LinkRequest>(as_the_api_takes(&req.form).pairs())?.into();
    let Shortened { link, created, .. } = req.shortener().shorten(&req.caller, wanted).await?.value;
    let is_owned = !req.caller.is_anonymous();
    if is_owned && !created && req.caller.scopes().has(Scope::Read) {
        check_ownership(req, &link.name()).await?;
    }
    let has_labels = ["title", "tags"].iter().any(|field| !req.form.get(field).trim().is_empty());
    Ok(Done::to("/").with(Made {
        domain: link.full_code().domain().cloned(),
        starts_at: link.link_options().starts_at.filter(|at| *at > req.shortener().store().now()),
        code: link.code,
        short_url: link.short_url,
        url: link.url,
        expires_at: link.standing.and_then(|standing| standing.expires_at),
        is_new: created,
        is_owned,
        kept_labels: is_owned && !created && has_labels,
    }))
}

/// Asking for an ending that already leads to the same URL gives that link, whoever made it.
async fn check_ownership(req: &PageRequest<'_>, code: &str) -> Result<(), Problem> {
    match req.shortener().own_link(&req.caller, code).await {
        Err(error) if error.code() == ErrorCode::NotFound => {
            let message = "That ending already leads there, but the link is not your account's, \
                so you could not manage it. Choose another ending.";
            Err(Refusal::new(ErrorCode::AliasTaken, message).on("alias").into())
        }
        other => Ok(other.map(drop)?),
    }
}

impl Made {
    fn full_code(&self) -> Code {
        Code::from_stored(self.domain.as_ref(), &self.code)
    }
}

impl Home<'_> {
    /// The one that was chosen last.
    fn domain(&self) -> &str {
        let of_link = self.made.as_ref().and_then(|made| made.domain.as_ref());
        self.req.form.find("domain").or(of_link.map(DomainName::as_str)).unwrap_or_default()
    }

    /// A bookmarklet passes the URL in the query.
    fn url(&self) -> &str {
        self.req.form.find("url").unwrap_or_else(|| self.req.query.get("url"))
    }
}
