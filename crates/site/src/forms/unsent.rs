//! A form that was refused where its own page cannot be shown, as after a key was revoked. This page
//! holds what was typed, and sends it again.

use askama::Template;
use shorthop_pages::Response;
use shorthop_service::ErrorCode;

use crate::access::Access;
use crate::problem::Problem;
use crate::request::PageRequest;

/// The fields that people type, each by how its name begins.
const LABELS: [(&str, &str); 22] = [
    ("urls", "Long URLs"),
    ("url", "URL"),
    ("alias", "Custom ending"),
    ("host", "Domain"),
    ("owner", "Account"),
    ("root", "Home page"),
    ("not_found", "Page for unknown endings"),
    ("expires_at", "Expiry, in UTC"),
    ("starts_at", "Start, in UTC"),
    ("max_clicks", "Most clicks"),
    ("fallback_url", "URL for afterwards"),
    ("route-", "Part of a route"),
    ("utm_", "UTM parameter"),
    ("title", "Title"),
    ("tags", "Tags"),
    ("name", "Name"),
    ("email", "Email"),
    ("short_url", "Short link"),
    ("reason", "What is wrong"),
    ("note", "Note"),
    ("subject", "Domain or URL"),
    ("line-", "Corrected line"),
];

#[derive(Template)]
#[template(path = "unsent.html")]
struct Unsent<'a> {
    req: &'a PageRequest<'a>,
    code: Option<ErrorCode>,
}

/// Refuses the request for `problem`, with this page.
pub(crate) fn refuse(req: &PageRequest<'_>, problem: Problem) -> Response {
    req.refuse(problem);
    page(req)
}

/// The page for a request that has been refused already.
pub(super) fn page(req: &PageRequest<'_>) -> Response {
    req.page("Not sent", &Unsent { req, code: req.problem().map(|problem| problem.code()) })
}

impl Unsent<'_> {
    /// The label and the text of each field that was typed.
    fn typed(&self) -> Vec<(&str, &str)> {
        let label = |name: &str| LABELS.iter().find(|(start, _)| name.starts_with(start));
        let filled = self.req.form.pairs().filter(|(_, value)| !value.trim().is_empty());
        filled.filter_map(|(name, value)| Some((label(name)?.1, value))).collect()
    }

    /// The fields to send again, but for the account and for secrets.
    fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.req
            .form
            .pairs()
            .filter(|(name, _)| !["key", "account"].contains(name) && !name.ends_with("password"))
    }

    fn needs_key(&self) -> bool {
        self.code == Some(ErrorCode::InvalidKey)
    }

    fn is_temporary(&self) -> bool {
        use ErrorCode::{Internal, Overloaded, RateLimited};
        self.req.access != Access::Session
            && matches!(self.code, Some(Internal | Overloaded | RateLimited))
    }

    /// The account that is signed in now, if it could send the form in place of the one named.
    fn other_account(&self) -> Option<&str> {
        let (access, caller) = (self.req.access, &self.req.caller);
        let may = (access == Access::Creator && self.req.may_create())
            || (access == Access::Admin && caller.is_admin());
        caller.account_name().filter(|_| may && self.needs_key())
    }
}
