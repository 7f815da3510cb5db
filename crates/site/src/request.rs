//! One request, as handlers and templates see it.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use http::Method;
use http::request::Parts;
use serde::de::DeserializeOwned;
use shorthop_http::{BodyError, Client, FormPart};
use shorthop_pages::Response;
use shorthop_service::{Caller, Scope, Shortener};

use crate::access::Access;
use crate::cookie::{CookieValue, Ended};
use crate::fields::Fields;
use crate::problem::Problem;
use crate::receipt::Receipt;
use crate::state::State;

pub(crate) type Handler = for<'a> fn(&'a PageRequest<'a>) -> BoxFuture<'a, Outcome>;

/// A problem that is returned takes the place of the page.
pub(crate) type Outcome = Result<Response, Problem>;

pub(crate) struct PageRequest<'a> {
    pub(crate) site: &'a State,
    pub(crate) head: &'a Parts,
    pub(crate) section: &'static str,
    pub(crate) access: Access,
    /// The link that the code in the path and the domain in the query name, if the route has one.
    pub(crate) link: &'a str,
    pub(crate) query: Fields,
    pub(crate) form: Fields,
    /// The file that came with the form.
    pub(crate) file: Option<Result<FormPart, BodyError>>,
    pub(crate) address: IpAddr,
    pub(crate) caller: Caller,
    pub(crate) ended: Option<Ended>,
    new_cookie: OnceLock<CookieValue>,
    /// What the form that led here did.
    pub(crate) receipt: Option<Receipt>,
    /// For the forms on this page.
    pub(crate) token: String,
    problem: OnceLock<Problem>,
    is_problem_shown: AtomicBool,
}

impl<'a> PageRequest<'a> {
    /// The request is anonymous until its key has been checked.
    pub(crate) fn new(
        site: &'a State,
        head: &'a Parts,
        section: &'static str,
        access: Access,
        link: &'a str,
        query: Fields,
    ) -> Self {
        let address = Client::of(&head.extensions).address();
        Self {
            site,
            head,
            section,
            access,
            link,
            query,
            form: Fields::default(),
            file: None,
            address,
            caller: Caller::anonymous(address),
            ended: None,
            new_cookie: OnceLock::new(),
            receipt: None,
            token: new_token(),
            problem: OnceLock::new(),
            is_problem_shown: AtomicBool::new(false),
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

    pub(crate) fn may_create(&self) -> bool {
        !self.needs_key() && self.caller.scopes().has(Scope::Create)
    }

    pub(crate) fn may_edit(&self) -> bool {
        self.caller.scopes().has(Scope::Edit)
    }

    pub(crate) fn may_manage(&self) -> bool {
        self.caller.scopes().has(Scope::Manage)
    }

    pub(crate) fn may_import(&self) -> bool {
        self.may_manage() && self.may_create()
    }

    /// Signs the browser in or out with the response.
    pub(crate) fn set_cookie(&self, value: CookieValue) {
        self.new_cookie.get_or_init(|| value);
    }

    pub(crate) fn new_cookie(&self) -> Option<&CookieValue> {
        self.new_cookie.get()
    }

    /// The account and its member or key. A receipt is shown only to the same sender.
    pub(crate) fn sender(&self) -> Option<String> {
        Some(format!("{}\n{}", self.caller.account_name()?, self.caller.via()?))
    }

    /// The account in whose name a form here acts.
    pub(crate) fn acting_account(&self) -> Option<&str> {
        self.caller.account_name().filter(|_| self.access.acts_for_account())
    }

    /// What the form that led here made.
    pub(crate) fn result<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.receipt.as_ref()?.done.result).ok()
    }

    /// Whether the page is being shown again because its form was refused.
    pub(crate) fn was_refused(&self) -> bool {
        self.head.method == Method::POST
    }

    /// Keeps a problem for the page to show. Only the first is kept.
    pub(crate) fn refuse(&self, problem: Problem) {
        self.problem.get_or_init(|| problem);
    }

    /// Keeps a failure for the page to show beside its form, with what was typed.
    pub(crate) fn attempt<T>(&self, result: Result<T, impl Into<Problem>>) -> Option<T> {
        result.map_err(|problem| self.refuse(problem.into())).ok()
    }

    pub(crate) fn problem(&self) -> Option<&Problem> {
        self.problem.get()
    }

    /// What is wrong with the input `field`, for the page to show. Empty if nothing.
    pub(crate) fn error(&self, field: &str) -> &str {
        if self.problem().is_some_and(|it| it.field() == field) { self.any_error() } else { "" }
    }

    /// What went wrong, whichever input is to blame, for the page to show. Empty if nothing.
    pub(crate) fn any_error(&self) -> &str {
        self.is_problem_shown.store(true, Ordering::Relaxed);
        self.problem().map_or("", Problem::message)
    }

    /// The problem, unless the page has shown it beside an input.
    pub(crate) fn unshown_problem(&self) -> Option<&Problem> {
        self.problem().filter(|_| !self.is_problem_shown.load(Ordering::Relaxed))
    }
}

/// 128 random bits, in hexadecimal.
pub(crate) fn new_token() -> String {
    format!("{:032x}", rand::random::<u128>())
}
