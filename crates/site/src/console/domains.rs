//! Branded domains, and how their certificates stand.

use askama::Template;
use shorthop_service::input::{self, DomainFields};
use shorthop_service::views::{Domain, DomainPage};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

#[derive(Template)]
#[template(path = "console/domains.html")]
struct List<'a> {
    req: &'a PageRequest<'a>,
    page: DomainPage,
}

#[derive(Template)]
#[template(path = "console/domain.html")]
struct One<'a> {
    req: &'a PageRequest<'a>,
    domain: Domain,
    version: String,
}

pub(crate) async fn list(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let page = operator.domain_page(req.query.get("q"), req.query.get("cursor")).await?;
    Ok(req.page("Domains", &List { req, page }))
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let operator = req.shortener().operator(&req.caller)?;
    let (domain, version) = operator.domain(req.query.get("host")).await?;
    Ok(req.page(&domain.host.clone(), &One { req, domain, version }))
}

pub(crate) async fn add(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let operator = req.shortener().operator(&req.caller)?;
    let added = operator.add_domain(req.form.get("host"), &fields(req)?).await;
    let host = added.map_err(rename_field)?.host;
    Ok(Done::to(path_of(&host)).saying(format!("Added {host}. Point its DNS at this service.")))
}

pub(crate) async fn change(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (operator, host) = (req.shortener().operator(&req.caller)?, req.query.get("host"));
    let done = Done::to(req.here());
    match req.form.get("action") {
        "save" => {
            let fields = fields(req)?;
            operator
                .edit_domain(host, &fields, req.form.find("shown"))
                .await
                .map_err(rename_field)?;
            Ok(done.saying("Your changes were saved."))
        }
        "retry" if operator.retry_certificate(host).await? => {
            Ok(done.saying("A certificate is being ordered. Reload in a few seconds."))
        }
        "retry" => Ok(done.warning("Nothing changed: no failed order is waiting.")),
        "remove" => {
            let host = operator.remove_domain(host).await?;
            Ok(Done::to("/admin/domains").saying(format!("Removed {host}.")))
        }
        _ => Err(Problem::no_such_action()),
    }
}

/// Every form has a field `account`, for who sent it, so the domain's is `owner` here.
fn fields(req: &PageRequest<'_>) -> Result<DomainFields, Problem> {
    let names = [("account", "owner"), ("root", "root"), ("not_found", "not_found")];
    let sent = names.into_iter().filter_map(|(name, input)| Some((name, req.form.find(input)?)));
    Ok(input::from_form(sent)?)
}

fn rename_field(error: shorthop_service::Error) -> Problem {
    let problem = Problem::from(error);
    if problem.field() == "account" { problem.on("owner") } else { problem }
}

impl One<'_> {
    /// What was typed into an input, or else what is `stored`.
    fn value<'a>(&'a self, input: &str, stored: &'a Option<String>) -> &'a str {
        self.req.form.find(input).or(stored.as_deref()).unwrap_or_default()
    }
}

fn path_of(host: &str) -> String {
    place::with("/admin/domain", "host", host)
}
