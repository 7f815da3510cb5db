//! One request, as handlers and templates see it.

use std::fmt::Display;
use std::net::IpAddr;
use std::sync::OnceLock;

use askama::Template;
use http::header::{CACHE_CONTROL, LOCATION};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use shorthop_http::Client;
use shorthop_pages::{Page, Response};
use shorthop_service::{Caller, Shortener};

use crate::access::Access;
use crate::fields::Fields;
use crate::problem::Problem;
use crate::routes::Route;
use crate::site::Shared;

/// A problem that is returned takes the place of the page.
pub(crate) type Outcome = Result<Response, Problem>;

pub(crate) struct PageRequest<'a> {
    pub(crate) site: &'a Shared,
    pub(crate) head: &'a Parts,
    pub(crate) section: &'static str,
    /// The code in the path, if the route has one.
    pub(crate) code: &'a str,
    pub(crate) query: Fields,
    pub(crate) form: Fields,
    pub(crate) address: IpAddr,
    pub(crate) caller: Caller,
    /// The cookie holds a key that is unknown or revoked.
    pub(crate) has_stale_key: bool,
    is_public: bool,
    problem: OnceLock<Problem>,
}

#[derive(Template)]
#[template(path = "error_page.html")]
struct ErrorPage<'a> {
    req: &'a PageRequest<'a>,
    problem: &'a Problem,
}

impl<'a> PageRequest<'a> {
    /// The request is anonymous until its key has been checked.
    pub(crate) fn new(site: &'a Shared, head: &'a Parts, route: &Route, code: &'a str) -> Self {
        let address = Client::of(&head.extensions).address();
        Self {
            site,
            head,
            section: route.section,
            code,
            query: Fields::parse(head.uri.query().unwrap_or_default().as_bytes()),
            form: Fields::default(),
            address,
            caller: Caller::anonymous(address),
            has_stale_key: false,
            is_public: matches!(route.access, Access::Anyone | Access::Creator),
            problem: OnceLock::new(),
        }
    }

    pub(crate) fn shortener(&self) -> &'a Shortener {
        &self.site.shortener
    }

    /// What the site's paths begin with.
    pub(crate) fn root(&self) -> &str {
        self.site.pages.site_root()
    }

    /// The visitor as an address, whatever key they hold.
    pub(crate) fn anonymous(&self) -> Caller {
        Caller::anonymous(self.address)
    }

    /// Whether the visitor must sign in before they can create a link.
    pub(crate) fn needs_key(&self) -> bool {
        self.caller.is_anonymous() && !self.shortener().allows_anonymous()
    }

    /// Keeps a failure for the page to show beside its form, with what was typed.
    pub(crate) fn attempt<T>(&self, result: Result<T, impl Into<Problem>>) -> Option<T> {
        result.map_err(|problem| self.problem.set(problem.into())).ok()
    }

    /// What is wrong with the input `field`, or with an empty name the whole form. Empty if nothing.
    pub(crate) fn error(&self, field: &str) -> &str {
        self.problem.get().filter(|it| it.field() == field).map_or("", Problem::message)
    }

    /// What went wrong, whichever input is to blame. Empty if nothing.
    pub(crate) fn any_error(&self) -> &str {
        self.problem.get().map_or("", Problem::message)
    }

    pub(crate) fn page(&self, title: &str, content: &impl Display) -> Response {
        self.framed(title, content, self.problem.get())
    }

    pub(crate) fn error_page(&self, problem: Problem) -> Response {
        self.framed(problem.title(), &ErrorPage { req: self, problem: &problem }, Some(&problem))
    }

    /// 303 to one of the site's own paths.
    pub(crate) fn redirect(&self, path: &str) -> Response {
        let mut response = Response::default();
        *response.status_mut() = StatusCode::SEE_OTHER;
        let location = HeaderValue::try_from(format!("{}{path}", self.root()));
        response.headers_mut().insert(LOCATION, location.unwrap_or(HeaderValue::from_static("/")));
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }

    fn framed(&self, title: &str, content: &impl Display, problem: Option<&Problem>) -> Response {
        let html = content.to_string();
        let page = Page::new(title, &html)
            .section(self.section)
            .account(self.caller.account_name(), self.caller.is_admin())
            .indexed(self.is_public && problem.is_none() && self.head.uri.query().is_none());
        let mut response = self.site.pages.site_page(&page);
        if let Some(problem) = problem {
            problem.record(&mut response, self.shortener());
        }
        response
    }
}
