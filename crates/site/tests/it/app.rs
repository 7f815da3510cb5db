//! A site under test, and a visitor's requests to it.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use http::{Request, Response};
use http_body_util::BodyExt;
use serde_json::Value;
use shorthop_domain::Tier;
use shorthop_expander::Expander;
use shorthop_http::Client;
use shorthop_pages::{Branding, Pages};
use shorthop_service::{BaseUrl, Builder, Caller, NewLink, Operator, Shortener, Store};
use shorthop_site::Site;
use shorthop_status::Monitor;
use shorthop_storage::StoreOptions;
use shorthop_testkit::{Clock, TestDatabase};
use tower::ServiceExt;

pub(crate) const SITE: &str = "https://example.org";
pub(crate) const SHORT: &str = "https://go.example.org";
pub(crate) const ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 7);

pub(crate) struct App {
    pub(crate) shortener: Shortener,
    pub(crate) monitor: Monitor,
    pages: Pages,
    site: Site,
    _database: TestDatabase,
}

/// Sends its headers with every request.
#[derive(Clone)]
pub(crate) struct Visitor {
    site: Site,
    headers: Vec<(&'static str, String)>,
}

pub(crate) struct Reply {
    pub(crate) response: Response<String>,
    /// What the address bar shows.
    pub(crate) target: String,
    pub(crate) visitor: Visitor,
}

impl App {
    pub(crate) async fn new() -> Self {
        Self::at(SITE, TestDatabase::sqlite(), |builder| builder).await
    }

    pub(crate) async fn on(db: TestDatabase) -> Self {
        Self::at(SITE, db, |builder| builder.limits(None)).await
    }

    pub(crate) async fn at(site: &str, db: TestDatabase, set: fn(Builder) -> Builder) -> Self {
        Self::with(Store::open(db.url()).await.unwrap(), site, db, set).await
    }

    pub(crate) async fn standing_still() -> (Self, Clock) {
        let (db, clock) = (TestDatabase::sqlite(), Clock::at("2031-01-30T09:00:00Z"));
        let store = StoreOptions::default().clock(clock.reader()).open(db.url()).await.unwrap();
        (Self::with(store, SITE, db, |builder| builder.limits(None)).await, clock)
    }

    async fn with(store: Store, site: &str, db: TestDatabase, set: fn(Builder) -> Builder) -> Self {
        let short = SHORT.parse::<BaseUrl>().unwrap();
        let offline = Expander::new().with_resolver(|_| async { Ok(Vec::new()) });
        let builder = Shortener::builder(store.clone(), short.clone()).expander(offline);
        let (shortener, monitor) = (set(builder).build().await.unwrap(), Monitor::new(store));
        let pages = Pages::new(Branding::default(), site.parse().unwrap(), short);
        let site = Site::new(shortener.clone(), monitor.clone(), pages.clone(), Value::Null);
        Self { shortener, monitor, pages, site, _database: db }
    }

    pub(crate) fn describing(self, openapi: Value) -> Self {
        let (shortener, monitor) = (self.shortener.clone(), self.monitor.clone());
        Self { site: Site::new(shortener, monitor, self.pages.clone(), openapi), ..self }
    }

    pub(crate) fn stranger(&self) -> Visitor {
        Visitor { site: self.site.clone(), headers: Vec::new() }
    }

    /// A browser on one of the site's own pages.
    pub(crate) fn visitor(&self) -> Visitor {
        self.stranger().with("sec-fetch-site", "same-origin")
    }

    /// The operator at the command line.
    pub(crate) fn operator(&self) -> Operator<'_> {
        static OPERATOR: LazyLock<Caller> = LazyLock::new(Caller::operator);
        self.shortener.operator(&OPERATOR).unwrap()
    }

    pub(crate) async fn report(&self, code: &str, reason: &str) {
        self.shortener.report(&Caller::anonymous(ADDRESS.into()), code, reason).await.unwrap();
    }

    /// Whether a new link to `url` is refused.
    pub(crate) async fn refuses(&self, url: &str) -> bool {
        self.shortener.shorten(&Caller::operator(), NewLink::to(url)).await.is_err()
    }

    pub(crate) async fn key(&self, name: &str, tier: Tier) -> String {
        self.operator().create_account(name, tier).await.unwrap().reveal().to_owned()
    }

    /// The `Cookie` header of a browser that has signed in to a new account.
    pub(crate) async fn cookie(&self, name: &str, tier: Tier) -> String {
        let reply = self.visitor().post("/login", &[("key", &self.key(name, tier).await)]).await;
        reply.header("set-cookie").split(';').next().unwrap().to_owned()
    }

    pub(crate) async fn signed_in(&self, name: &str, tier: Tier) -> Visitor {
        self.visitor().with("cookie", &self.cookie(name, tier).await)
    }

    pub(crate) async fn link(&self, alias: &str, url: &str) {
        self.shortener.shorten(&Caller::operator(), NewLink::to(url).alias(alias)).await.unwrap();
    }

    pub(crate) async fn is_active(&self, code: &str) -> bool {
        self.shortener.lookup(&Caller::operator(), code).await.is_ok()
    }
}

impl Visitor {
    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.send("GET", path, String::new()).await
    }

    pub(crate) async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.send("POST", path, form).await
    }

    /// Posts, and opens the page that this leads to, with any cookie that it sets.
    pub(crate) async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let (reply, mut visitor) = (self.post(path, fields).await, self.clone());
        if reply.response.status() != 303 {
            assert!(!reply.response.status().is_success(), "a post to {path} did not redirect");
            return reply;
        }
        if let Some((cookie, _)) = reply.header("set-cookie").split_once(';') {
            visitor.headers.retain(|(name, _)| *name != "cookie");
            visitor = visitor.with("cookie", cookie);
        }
        let (location, fragment) = (reply.header("location"), path.find('#').map(|at| &path[at..]));
        let inherited = fragment.filter(|_| !location.contains('#')).unwrap_or_default();
        visitor.get(&format!("{location}{inherited}")).await
    }

    /// Does in the console what a program would, without opening a page first.
    pub(crate) async fn act(&self, action: &str, target: &str) -> Reply {
        self.submit("/admin", &[("action", action), ("target", target)]).await
    }

    pub(crate) async fn send(&self, method: &str, path: &str, body: String) -> Reply {
        let mut request = Request::builder().method(method).uri(path);
        for (name, value) in &self.headers {
            request = request.header(*name, value.as_bytes());
        }
        let request = request.extension(Client::new(ADDRESS.into())).body(body).unwrap();
        let (head, body) = self.site.clone().oneshot(request).await.unwrap().into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        let response = Response::from_parts(head, String::from_utf8_lossy(&body).into_owned());
        Reply { response, target: path.to_owned(), visitor: self.clone() }
    }
}

impl Reply {
    /// Empty if there is none.
    pub(crate) fn header(&self, name: &str) -> &str {
        self.response.headers().get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The page without the templates at its end, which only the script shows.
    pub(crate) fn html(&self) -> &str {
        self.response.body().split("<template").next().unwrap()
    }

    /// What stands between each `before` and the next double quote.
    pub(crate) fn values_after(&self, before: &str) -> Vec<&str> {
        self.html().split(before).skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
    }

    #[track_caller]
    pub(crate) fn is(&self, status: u16) -> &Self {
        assert_eq!(self.response.status(), status, "{}", self.html());
        self
    }

    #[track_caller]
    pub(crate) fn leads_to(&self, location: &str) -> &Self {
        assert_eq!(self.is(303).header("location"), location);
        self
    }

    /// Checks the address bar, leaving out the receipt and how late a repeat was.
    #[track_caller]
    pub(crate) fn is_at(&self, target: &str) -> &Self {
        let mut shown = self.is(200).target.replace("&again=1", "");
        if let Some(at) = shown.find("done=") {
            shown.replace_range(at - 1..at + "done=".len() + 32, "");
        }
        assert_eq!(shown, target);
        self
    }

    #[track_caller]
    pub(crate) fn has(&self, text: &str) -> &Self {
        assert!(self.html().contains(text), "no {text:?} in {}", self.html());
        self
    }

    #[track_caller]
    pub(crate) fn lacks(&self, text: &str) -> &Self {
        assert!(!self.html().contains(text), "{text:?} in {}", self.html());
        self
    }
}
