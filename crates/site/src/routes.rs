//! Every path of the site, with who may use it.

use std::sync::LazyLock;

use futures_util::FutureExt;
use http::{HeaderValue, Method};
use shorthop_service::Shortener;

use crate::access::Access::{
    self, Admin, Anyone, Creator, Editor, Files, Manager, Owner, Reader, Session, SignedIn,
};
use crate::forms::{self, FormHandler};
use crate::problem::Problem;
use crate::public::{bulk, expand, files, home, plans, privacy, report, signup, status};
use crate::request::{Handler, Outcome, PageRequest};
use crate::router::Router;
use crate::sign_in::{self, invitation, password, provider};
use crate::{account, console, docs, import, team};

/// On one port these share their namespace with the codes, so each must begin with a reserved
/// ending, or with something that no code can be.
const ROUTES: &[Route] = &[
    route("/", "site_home", Creator)
        .get(|req| home::show(req).boxed())
        .form(|req| home::shorten(req).boxed()),
    route("/bulk", "site_bulk", Creator)
        .under("/")
        .get(|req| bulk::show(req).boxed())
        .form(|req| bulk::shorten(req).boxed()),
    route("/bulk/links.csv", "site_bulk_csv", Creator)
        .under("/")
        .get(|req| bulk::download(req).boxed()),
    route("/expand", "site_expand", Anyone).get(|req| expand::show(req).boxed()),
    route("/report", "site_report", Anyone)
        .get(|req| report::show(req).boxed())
        .form(|req| report::send(req).boxed()),
    route("/status", "site_status", Anyone).get(|req| status::show(req).boxed()),
    route("/docs", "site_docs", Anyone).get(|req| docs::show(req).boxed()),
    route("/privacy", "site_privacy", Anyone).get(|req| privacy::show(req).boxed()),
    route("/pricing", "site_plans", Anyone).get(|req| plans::show(req).boxed()),
    route("/signup", "site_signup", Session)
        .get(|req| signup::show(req).boxed())
        .form(|req| signup::send(req).boxed()),
    route("/login", "site_login", Session)
        .get(|req| sign_in::show(req).boxed())
        .post(|req| sign_in::sign_in(req).boxed()),
    route(Shortener::INVITATION_PATH, "site_invitation", Session)
        .get(|req| invitation::show(req).boxed())
        .form(|req| invitation::accept(req).boxed()),
    route("/login/password", "site_password", Session)
        .under("/account")
        .get(|req| password::show(req).boxed())
        .form(|req| password::change(req).boxed()),
    route("/login/provider", "site_provider", Session).get(|req| provider::begin(req).boxed()),
    route(provider::CALLBACK, "site_provider_callback", Session)
        .get(|req| provider::finish(req).boxed()),
    route("/logout", "site_logout", Session).post(|req| sign_in::sign_out(req).boxed()),
    route("/links", "site_links", Reader)
        .get(|req| account::list::show(req).boxed())
        .form(|req| account::many::perform(req).boxed()),
    route("/links/{code}", "site_link", Reader)
        .under("/links")
        .get(|req| account::link::show(req).boxed())
        .form(|req| account::edit::save(req).boxed()),
    route("/links/{code}/delete", "site_link_delete", Editor)
        .under("/links")
        .get(|req| account::delete::confirm(req).boxed())
        .form(|req| account::delete::delete(req).boxed()),
    route("/links/{code}/qr", "site_link_qr", Reader)
        .under("/links")
        .get(|req| account::qr::show(req).boxed()),
    route("/account/stats", "site_stats", Reader)
        .under("/links")
        .get(|req| account::dashboard::show(req).boxed()),
    route("/account/report.csv", "site_report_csv", Reader)
        .under("/links")
        .get(|req| account::dashboard::download(req).boxed()),
    route("/account/tags", "site_tags", Reader)
        .under("/links")
        .get(|req| account::tags::list(req).boxed()),
    route("/account/tag", "site_tag", Editor)
        .under("/links")
        .get(|req| account::tags::show(req).boxed())
        .form(|req| account::tags::change(req).boxed()),
    import_page(import::upload::PATH, "site_import", |req| import::upload::show(req).boxed())
        .form(|req| import::upload::keep(req).boxed()),
    import_page(import::PREVIEW, "site_import_preview", |req| import::preview::show(req).boxed())
        .form(|req| import::progress::start(req).boxed()),
    import_page(import::REJECTS, "site_import_rejects", |req| {
        import::preview::rejects(req).boxed()
    }),
    import_page(import::PROGRESS, "site_import_progress", |req| {
        import::progress::show(req).boxed()
    }),
    route("/account", "site_account", SignedIn)
        .get(|req| team::overview::show(req).boxed())
        .form(|req| team::overview::switch(req).boxed()),
    team_page("/account/members", "site_members", |req| team::members::list(req).boxed())
        .form(|req| team::members::invite(req).boxed()),
    team_page("/account/member", "site_member", |req| team::members::show(req).boxed())
        .form(|req| team::members::change(req).boxed()),
    team_page("/account/keys", "site_keys", |req| team::keys::list(req).boxed())
        .form(|req| team::keys::create(req).boxed()),
    team_page("/account/key", "site_key", |req| team::keys::confirm(req).boxed())
        .form(|req| team::keys::delete(req).boxed()),
    team_page(team::keys::SHAREX, "site_sharex", |req| team::sharex::download(req).boxed()),
    team_page(team::webhooks::LIST, "site_webhooks", |req| team::webhooks::list(req).boxed())
        .form(|req| team::webhooks::add(req).boxed()),
    team_page(team::webhooks::ONE, "site_webhook", |req| team::webhooks::show(req).boxed())
        .form(|req| team::webhooks::act(req).boxed()),
    console_page("/admin", "console_overview", |req| console::overview::show(req).boxed()),
    console_page("/admin/reports", "console_reports", |req| console::queue::show(req).boxed()),
    console_page("/admin/links", "console_links", |req| console::links::search(req).boxed()),
    console_page("/admin/links/{code}", "console_link", |req| console::links::show(req).boxed()),
    console_page("/admin/links/{code}/erase", "console_erase", |req| {
        console::erase::confirm(req).boxed()
    })
    .form(|req| console::erase::erase(req).boxed()),
    console_page("/admin/accounts", "console_accounts", |req| console::accounts::list(req).boxed())
        .form(|req| console::accounts::create(req).boxed()),
    console_page("/admin/account", "console_account", |req| console::accounts::show(req).boxed())
        .form(|req| console::accounts::change(req).boxed()),
    console_page("/admin/signups", "console_signups", |req| console::signups::list(req).boxed())
        .form(|req| console::signups::decide(req).boxed()),
    console_page("/admin/domains", "console_domains", |req| console::domains::list(req).boxed())
        .form(|req| console::domains::add(req).boxed()),
    console_page("/admin/domain", "console_domain", |req| console::domains::show(req).boxed())
        .form(|req| console::domains::change(req).boxed()),
    console_page("/admin/rules", "console_rules", |req| console::rules::show(req).boxed()),
    console_page("/admin/block", "console_block", |req| console::block::preview(req).boxed()),
    route("/-/qr/{code}.svg", "site_qr", Files).get(|req| files::qr_svg(req).boxed()),
    route("/-/qr/{code}.png", "site_qr", Files).get(|req| files::qr_png(req).boxed()),
    route("/-/assets/{file}", "site_asset", Files).get(|req| files::asset(req).boxed()),
    route("/favicon.ico", "site_asset", Files).get(|req| files::asset(req).boxed()),
    route("/robots.txt", "site_robots", Files).get(|req| files::robots(req).boxed()),
];

const UNKNOWN: Route = route("", "site_not_found", Anyone);

static ROUTER: LazyLock<Router<&Route>> =
    LazyLock::new(|| Router::new(ROUTES.iter().map(|route| (route.path, route))));

#[derive(Debug)]
pub(crate) struct Route {
    path: &'static str,
    /// Its label in metrics and logs.
    pub(crate) name: &'static str,
    /// The navigation entry that it belongs to.
    pub(crate) section: &'static str,
    pub(crate) access: Access,
    get: Option<Handler>,
    post: Option<Post>,
}

#[derive(Clone, Copy, Debug)]
enum Post {
    /// Changes something, by way of [`forms`].
    Form(FormHandler),
    /// Changes only the cookie.
    Plain(Handler),
}

/// The route of `path`, and the code in it.
pub(crate) fn find(path: &str) -> (&'static Route, &str) {
    ROUTER.find(path).unwrap_or((&UNKNOWN, ""))
}

/// For each route, whether it is a page that a visitor can be sent back to.
pub(crate) fn return_pages() -> Router<bool> {
    let is_page = |route: &Route| route.get.is_some() && ![Files, Session].contains(&route.access);
    Router::new(ROUTES.iter().map(|route| (route.path, is_page(route))))
}

/// Each method and path that the site answers, but for HEAD.
pub fn paths() -> impl Iterator<Item = (Method, &'static str)> {
    ROUTES.iter().flat_map(|route| {
        let methods = [Method::GET, Method::POST].into_iter();
        methods.filter(|method| route.takes(method)).map(|method| (method, route.path))
    })
}

impl Route {
    pub(crate) fn takes(&self, method: &Method) -> bool {
        match *method {
            _ if self.path == UNKNOWN.path => true,
            Method::GET | Method::HEAD => self.get.is_some(),
            Method::POST => self.post.is_some(),
            _ => false,
        }
    }

    pub(crate) async fn answer(&self, req: &PageRequest<'_>) -> Outcome {
        match (self.get, self.post.filter(|_| req.head.method == Method::POST)) {
            (_, Some(Post::Plain(handler))) => handler(req).await,
            (Some(show), Some(Post::Form(handler))) => forms::submit(req, handler, show).await,
            (Some(show), None) => show(req).await,
            (None, _) => Err(Problem::no_such_page()),
        }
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
        Self { post: Some(Post::Plain(handler)), ..self }
    }

    const fn form(self, handler: FormHandler) -> Self {
        Self { post: Some(Post::Form(handler)), ..self }
    }
}

const fn route(path: &'static str, name: &'static str, access: Access) -> Route {
    Route { path, name, section: path, access, get: None, post: None }
}

const fn team_page(path: &'static str, name: &'static str, handler: Handler) -> Route {
    route(path, name, Manager).under("/account").get(handler)
}

const fn import_page(path: &'static str, name: &'static str, handler: Handler) -> Route {
    route(path, name, Owner).under("/links").get(handler)
}

/// A console page takes the operator's actions itself, so that the operator stays where they were.
const fn console_page(path: &'static str, name: &'static str, handler: Handler) -> Route {
    route(path, name, Admin)
        .under("/admin")
        .get(handler)
        .form(|req| console::action::perform(req).boxed())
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
    fn only_signing_in_and_out_get_past_the_forms_mechanism() {
        for route in ROUTES {
            match route.post {
                Some(Post::Plain(_)) => assert_eq!(route.access, Session, "{}", route.path),
                Some(Post::Form(_)) => assert!(route.get.is_some(), "{}", route.path),
                None => {}
            }
        }
    }

    #[test]
    fn all_of_the_console_and_of_my_links_needs_a_key() {
        for route in ROUTES {
            assert_eq!(route.path.starts_with("/admin"), route.access == Admin, "{}", route.path);
            let is_own = ["/links", "/account"].iter().any(|it| route.path.starts_with(it));
            let needs_account = [SignedIn, Reader, Editor, Manager, Owner].contains(&route.access);
            assert_eq!(is_own, needs_account, "{}", route.path);
        }
    }
}
