//! Every path of the site, with who may use it.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use http::{HeaderValue, Method};

use crate::access::Access::{self, Account, Admin, Anyone, Creator, Files, Session};
use crate::problem::Problem;
use crate::public::{bulk, expand, files, home, privacy, report, status};
use crate::request::{Outcome, PageRequest};
use crate::{account, console, docs};

type Handler = for<'a> fn(&'a PageRequest<'a>) -> BoxFuture<'a, Outcome>;

/// On one port these share their namespace with the codes, so each must begin with a reserved
/// ending, or with something that no code can be.
const ROUTES: &[Route] = &[
    route("/", "site_home", Creator)
        .get(|req| home::show(req).boxed())
        .post(|req| home::shorten(req).boxed()),
    route("/bulk", "site_bulk", Creator)
        .under("/")
        .get(|req| bulk::show(req).boxed())
        .post(|req| bulk::shorten(req).boxed()),
    route("/expand", "site_expand", Anyone).get(|req| expand::show(req).boxed()),
    route("/report", "site_report", Anyone)
        .get(|req| report::show(req).boxed())
        .post(|req| report::send(req).boxed()),
    route("/status", "site_status", Anyone).get(|req| status::show(req).boxed()),
    route("/docs", "site_docs", Anyone).get(|req| docs::show(req).boxed()),
    route("/privacy", "site_privacy", Anyone).get(|req| privacy::show(req).boxed()),
    route("/login", "site_login", Session)
        .get(|req| account::session::show(req).boxed())
        .post(|req| account::session::sign_in(req).boxed()),
    route("/logout", "site_logout", Session).post(|req| account::session::sign_out(req).boxed()),
    route("/links", "site_links", Account).get(|req| account::list::show(req).boxed()),
    route("/links/{code}", "site_link", Account)
        .under("/links")
        .get(|req| account::link::show(req).boxed())
        .post(|req| account::link::edit(req).boxed()),
    route("/links/{code}/delete", "site_link_delete", Account)
        .under("/links")
        .get(|req| account::delete::confirm(req).boxed())
        .post(|req| account::delete::delete(req).boxed()),
    route("/account/tags", "site_tags", Account)
        .under("/links")
        .get(|req| account::tags::list(req).boxed()),
    route("/account/tag", "site_tag", Account)
        .under("/links")
        .get(|req| account::tags::show(req).boxed())
        .post(|req| account::tags::change(req).boxed()),
    console_page("/admin", "console_reports", |req| console::queue::show(req).boxed()),
    console_page("/admin/links", "console_links", |req| console::links::search(req).boxed()),
    console_page("/admin/links/{code}", "console_link", |req| console::links::show(req).boxed()),
    console_page("/admin/rules", "console_rules", |req| console::rules::show(req).boxed()),
    route("/admin/block", "console_block", Admin)
        .under("/admin")
        .get(|req| console::rules::preview(req).boxed()),
    route("/-/qr/{code}.svg", "site_qr", Files).get(|req| files::qr_svg(req).boxed()),
    route("/-/qr/{code}.png", "site_qr", Files).get(|req| files::qr_png(req).boxed()),
    route("/-/assets/{file}", "site_asset", Files).get(|req| files::asset(req).boxed()),
    route("/favicon.ico", "site_asset", Files).get(|req| files::asset(req).boxed()),
    route("/robots.txt", "site_robots", Files).get(|req| files::robots(req).boxed()),
];

const UNKNOWN: Route = Route {
    fallback: Some(|_| ready(Err(Problem::no_such_page())).boxed()),
    ..route("", "site_not_found", Anyone)
};

#[derive(Debug)]
pub(crate) struct Route {
    path: &'static str,
    /// Its label in metrics and logs.
    pub(crate) name: &'static str,
    /// The navigation entry that it belongs to.
    pub(crate) section: &'static str,
    pub(crate) access: Access,
    get: Option<Handler>,
    post: Option<Handler>,
    fallback: Option<Handler>,
}

#[derive(Debug)]
pub(crate) struct Routes(matchit::Router<&'static Route>);

impl Routes {
    pub(crate) fn new() -> Self {
        let mut router = matchit::Router::new();
        for route in ROUTES {
            router.insert(route.path, route).expect("no two routes overlap");
        }
        Self(router)
    }

    /// The route of `path`, with or without a trailing slash, and the code in it.
    pub(crate) fn find<'p>(&self, path: &'p str) -> (&'static Route, &'p str) {
        let path = path.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(path);
        match self.0.at(path) {
            Ok(found) => (found.value, found.params.get("code").unwrap_or_default()),
            Err(_) => (&UNKNOWN, ""),
        }
    }
}

impl Route {
    pub(crate) fn handler(&self, method: &Method) -> Option<Handler> {
        let own = match *method {
            Method::GET | Method::HEAD => self.get,
            Method::POST => self.post,
            _ => None,
        };
        own.or(self.fallback)
    }

    pub(crate) fn allow(&self) -> HeaderValue {
        HeaderValue::from_static(match (self.get, self.post) {
            (Some(_), Some(_)) => "GET, HEAD, POST",
            (Some(_), None) => "GET, HEAD",
            (None, _) => "POST",
        })
    }

    const fn under(self, section: &'static str) -> Self {
        Self { section, ..self }
    }

    const fn get(self, handler: Handler) -> Self {
        Self { get: Some(handler), ..self }
    }

    const fn post(self, handler: Handler) -> Self {
        Self { post: Some(handler), ..self }
    }
}

const fn route(path: &'static str, name: &'static str, access: Access) -> Route {
    Route { path, name, section: path, access, get: None, post: None, fallback: None }
}

/// A console page takes the operator's actions itself, so that the operator stays where they were.
const fn console_page(path: &'static str, name: &'static str, handler: Handler) -> Route {
    route(path, name, Admin).under("/admin").get(handler).post(handler)
}

#[cfg(test)]
mod tests {
    use shorthop_domain::{Code, ShortPath};

    use super::*;

    #[test]
    fn no_route_can_shadow_a_link() {
        for Route { path, .. } in ROUTES {
            let first = path.split('/').nth(1).unwrap();
            let is_file = ["favicon.ico", "robots.txt"].contains(&first);
            let is_reserved = Code::parse(first).is_some_and(|code| code.is_reserved());
            assert!(is_reserved || is_file || ["", "-"].contains(&first), "{path}");
            assert!(ShortPath::parse(path).is_none_or(|it| it.code().is_reserved()), "{path}");
        }
    }

    #[test]
    fn all_of_the_console_and_of_my_links_needs_a_key() {
        for route in ROUTES {
            assert_eq!(route.path.starts_with("/admin"), route.access == Admin, "{}", route.path);
            let is_own = ["/links", "/account"].iter().any(|it| route.path.starts_with(it));
            assert_eq!(is_own, route.access == Account, "{}", route.path);
        }
    }
}
