//! Answering a request with a page in its frame, an error page or a redirect.

use std::fmt::Display;

use askama::Template;
use http::header::{CACHE_CONTROL, LOCATION, VARY};
use http::{HeaderValue, StatusCode};
use shorthop_pages::{Page, Response};

use crate::access::Access;
use crate::problem::Problem;
use crate::receipt::Receipt;
use crate::request::PageRequest;
use crate::{place, wording};

/// What stands above any page: the notice of the last form, or a problem that the page left out.
#[derive(Template)]
#[template(path = "notice.html")]
struct Notice<'a> {
    req: &'a PageRequest<'a>,
    problem: Option<&'a Problem>,
}

#[derive(Template)]
#[template(path = "error_page.html")]
struct ErrorPage<'a> {
    req: &'a PageRequest<'a>,
    problem: &'a Problem,
}

impl PageRequest<'_> {
    pub(crate) fn page(&self, title: &str, content: &impl Display) -> Response {
        let content = content.to_string();
        let problem = self.unshown_problem();
        self.framed(title, &format!("{}{content}", Notice { req: self, problem }), self.problem())
    }

    pub(crate) fn error_page(&self, problem: Problem) -> Response {
        let content = ErrorPage { req: self, problem: &problem }.to_string();
        self.framed(problem.title(), &content, Some(&problem))
    }

    /// 303 to one of the site's own paths.
    pub(crate) fn redirect(&self, path: &str) -> Response {
        self.redirect_to(format!("{}{path}", self.root()))
    }

    pub(crate) fn redirect_to(&self, url: String) -> Response {
        let mut response = Response::default();
        *response.status_mut() = StatusCode::SEE_OTHER;
        let location = HeaderValue::try_from(url);
        response.headers_mut().insert(LOCATION, location.unwrap_or(HeaderValue::from_static("/")));
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }

    fn framed(&self, title: &str, html: &str, problem: Option<&Problem>) -> Response {
        let is_public = matches!(self.access, Access::Anyone | Access::Creator);
        let sign_in = self.sign_in_path();
        let page = Page::new(title, html)
            .section(self.section)
            .account(self.caller.account_name(), self.caller.is_admin())
            .sign_in_at(&sign_in)
            .indexed(is_public && problem.is_none() && self.head.uri.query().is_none());
        let mut response = self.site.pages.site_page(&page);
        if let Some(problem) = problem {
            problem.record(&mut response, self.shortener());
        }
        if self.was_refused() {
            // With `no-store`, Back would show the browser's own error in place of what was typed.
            let caching = HeaderValue::from_static("private, no-cache");
            response.headers_mut().insert(CACHE_CONTROL, caching);
            if !self.caller.is_anonymous() {
                // Nor may Back show an account's page after signing out.
                response.headers_mut().append(VARY, HeaderValue::from_static("Cookie"));
            }
        }
        response
    }
}

impl Notice<'_> {
    fn is_receipt_gone(&self) -> bool {
        self.req.receipt.is_none() && self.req.query.find(place::DONE).is_some()
    }

    fn is_repeat(&self) -> bool {
        self.req.query.find(place::AGAIN).is_some()
    }

    /// An old notice is shown with its time, so that it is not taken for a new result.
    fn is_old(&self, receipt: &Receipt) -> bool {
        receipt.age(self.req.shortener().store().now()).as_secs() > 60
    }
}
