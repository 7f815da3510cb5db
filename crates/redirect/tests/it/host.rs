//! A short-link host on a clock that stands still, and the links behind it.

use http::{Request, Response};
use http_body_util::BodyExt;
use prometheus_client::registry::Registry;
use shorthop_domain::{Code, Day, Destination};
use shorthop_pages::{Branding, Pages};
use shorthop_redirect::{Options, Redirects, Tasks};
use shorthop_storage::{
    Charge, ClickBreakdown, Creation, Draft, LinkId, Outcome, Store, StoreOptions,
};
use shorthop_testkit::{Clock, TestDatabase, eventually_async};
use tower::ServiceExt;

pub(crate) const LAPTOP: (&str, &str) = (
    "user-agent",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:141.0) Gecko/20100101 Firefox/141.0",
);

pub(crate) struct Host {
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(crate) redirects: Redirects,
    tasks: Option<Tasks>,
}

impl Host {
    pub(crate) async fn new(db: &TestDatabase) -> Self {
        Self::with(db, |_| {}).await
    }

    /// One host with a cache and one without, which must answer alike.
    pub(crate) async fn cached_and_not(db: &TestDatabase) -> [Self; 2] {
        [Self::new(db).await, Self::with(db, |options| options.cache_mb = 0).await]
    }

    pub(crate) async fn with(db: &TestDatabase, change: impl FnOnce(&mut Options)) -> Self {
        let (clock, mut options) = (Clock::at("2031-06-30T23:59:00Z"), Options::default());
        change(&mut options);
        let store = StoreOptions::default().clock(clock.reader()).open(db.url()).await.unwrap();
        let [site, short] = ["www.example.org", "go.example.org"].map(|it| it.parse().unwrap());
        let pages = Pages::new(Branding::default(), site, short);
        let (redirects, tasks) = Redirects::start(store.clone(), pages, options).await.unwrap();
        Self { store, clock, redirects, tasks: Some(tasks) }
    }

    pub(crate) async fn link(&self, code: &str, url: &str) -> LinkId {
        let mut draft = Draft::new(Destination::parse(url).unwrap(), false);
        draft.alias = Code::parse(code);
        match &self.store.create(Creation::new(vec![draft], None, Charge::Free)).await.unwrap()[0] {
            Outcome::Created(link) => link.id,
            other => panic!("not a new link: {other:?}"),
        }
    }

    pub(crate) async fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
    ) -> Response<String> {
        let request = Request::builder().method(method).uri(path);
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let reply = self.redirects.clone().oneshot(request.body(()).unwrap()).await.unwrap();
        let (head, body) = reply.into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        Response::from_parts(head, String::from_utf8_lossy(&body).into_owned())
    }

    pub(crate) async fn get(&self, path: &str) -> Response<String> {
        self.send("GET", path, &[LAPTOP]).await
    }

    /// Where a person is sent from `path`, or else the status.
    pub(crate) async fn follow(&self, path: &str) -> String {
        let reply = self.get(path).await;
        let location = reply.headers().get("location").filter(|_| reply.status() == 302);
        location.map_or(reply.status().as_str(), |it| it.to_str().unwrap()).to_owned()
    }

    pub(crate) async fn comes_to_answer(&self, path: &str, expected: &str) {
        eventually_async(expected, async || self.follow(path).await == expected).await;
    }

    /// Shuts down, which stores every click.
    pub(crate) async fn stop(&mut self) {
        self.tasks.take().unwrap().stop().await.unwrap();
    }

    pub(crate) async fn clicks(&self, link: LinkId) -> ClickBreakdown {
        let mut clicks = self.store.click_breakdown(link, Day(0)..=Day(99_999)).await.unwrap();
        for list in [&mut clicks.agents, &mut clicks.referrers, &mut clicks.countries] {
            list.sort();
        }
        clicks.days.sort();
        clicks
    }

    pub(crate) fn metric(&self, name: &str) -> u64 {
        let (mut registry, mut text) = (Registry::default(), String::new());
        self.redirects.register_metrics(&mut registry);
        prometheus_client::encoding::text::encode(&mut text, &registry).unwrap();
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap().parse().unwrap()
    }
}
