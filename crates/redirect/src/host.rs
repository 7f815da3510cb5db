//! The path of a request on the short-link host.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::{BoxFuture, Either};
use http::request::Parts;
use http::{Method, Request, StatusCode};
use jiff::Timestamp;
use shorthop_domain::{Code, Link, LinkState, Resolution, ShortPath, View, Visitor, resolve};
use shorthop_http::{Cause, Client, Response, authority, plain_text};
use shorthop_pages::{Brand, Failure, Pages, Previewed};
use shorthop_shares::{Holder, TurnLimits, Turns};
use shorthop_storage::{
    CapClaim, ChangeFeed, Click, DomainRecord, Domains, Error, LinkRecord, Store,
};
use tokio::time::timeout;

use crate::cache::{Cache, CachedLink};
use crate::caps::Caps;
use crate::click_source::{ClickSource, Countries, end_prefetch};
use crate::counter::Counter;
use crate::loader::Loader;
use crate::metrics::Metrics;
use crate::replies::{self, labelled, page};
use crate::{Options, Tasks};

/// A preview shows current clicks, so each is a query. These keep them to a share of the pool.
const PREVIEWS: TurnLimits = TurnLimits {
    running: 2,
    running_for_each: 2,
    places: 512,
    longest_wait: Duration::from_secs(5),
};

type Answer =
    Either<Ready<Result<Response, Infallible>>, BoxFuture<'static, Result<Response, Infallible>>>;

/// The branded domain that was asked, or `None` for the instance's own.
type Domain<'a> = Option<&'a Arc<DomainRecord>>;

/// The short-link host. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Redirects(pub(crate) Arc<Host>);

#[derive(Debug)]
pub(crate) struct Host {
    pub(crate) store: Store,
    pub(crate) cache: Arc<Cache>,
    pub(crate) counter: Counter,
    pub(crate) metrics: Metrics,
    /// Whether the last look at the change feed succeeded.
    pub(crate) in_touch: AtomicBool,
    loader: Loader,
    caps: Caps,
    pages: Pages,
    countries: Countries,
    previews: Turns,
}

/// A request to follow a link.
struct Visit {
    head: Parts,
    holder: Holder,
    source: ClickSource,
    /// One time for every decision, so that a link cannot start between two of them.
    now: Timestamp,
}

impl Redirects {
    /// Starts the host and the tasks behind it.
    pub async fn start(
        store: Store,
        pages: Pages,
        options: Options,
    ) -> Result<(Self, Tasks), Error> {
        let feed = ChangeFeed::at_end(&store).await?;
        Domains::of(&store).reserve(&[pages.short_base(), pages.site_base()]).await?;
        let cache = Arc::new(Cache::new(u64::from(options.cache_mb) << 20, feed.timeline()));
        let host = Arc::new(Host {
            loader: Loader::start(store.clone(), Arc::clone(&cache)),
            caps: Caps::start(store.clone()),
            store,
            cache,
            counter: Counter::new(options.detail_rows_per_day),
            metrics: Metrics::default(),
            in_touch: AtomicBool::new(true),
            pages,
            countries: Countries { header: options.country_header, database: options.geoip },
            previews: Turns::new(PREVIEWS),
        });
        Ok((Self(Arc::clone(&host)), Tasks::start(host, feed)))
    }
}

impl<B> tower::Service<Request<B>> for Redirects {
    type Response = Response;
    type Error = Infallible;
    type Future = Answer;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Domains::of(&self.0.store).with_known(|known| {
            let domain = known.find(|| authority(&request));
            self.0.route(domain, request)
        })
    }
}

impl Host {
    fn route<B>(self: &Arc<Self>, domain: Domain<'_>, request: Request<B>) -> Answer {
        let now = |response, route| Either::Left(ready(Ok(labelled(response, route))));
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            return now(replies::wrong_method(), "wrong_method");
        }
        let Some(path) = ShortPath::parse_on(domain.map(|it| &it.name), request.uri().path())
        else {
            let (response, route) = self.fixed_path(domain, request.uri().path());
            return now(response, route);
        };
        let (view, route) = (path.view(), route_of(path.view()));
        let cached = self.cache.get(path.key());
        self.metrics.count_lookup(cached.is_some());
        if let (Some(link), View::Redirect) = (&cached, view) {
            let time = self.store.now();
            if open_cap(link, time).is_none() && link.as_link().options.only_spelling.is_none() {
                let visit = self.visit(request.into_parts().0, time);
                return now(self.follow(domain, visit, link, None), route);
            }
        }

        let (host, domain, code) = (Arc::clone(self), domain.cloned(), path.code());
        let head = request.into_parts().0;
        Either::Right(Box::pin(async move {
            let answer = host.answer(domain.as_ref(), &code, cached, view, head).await;
            let response = answer.unwrap_or_else(|error| {
                let mut response = host.fail(domain.as_ref(), Failure::Unavailable);
                response.extensions_mut().insert(Cause(error.to_string()));
                response
            });
            Ok(labelled(response, route))
        }))
    }

    fn visit(&self, head: Parts, now: Timestamp) -> Visit {
        let client = Client::of(&head.extensions);
        let source = ClickSource::of(&head, client, &self.countries);
        Visit { head, holder: Holder::address(client.address()), source, now }
    }

    /// `claimed` is the number of clicks that the visit's claim found, if the link needed one.
    fn follow(
        &self,
        domain: Domain<'_>,
        Visit { head, holder, source, now }: Visit,
        cached: &CachedLink,
        claimed: Option<u64>,
    ) -> Response {
        let link = cached.as_link();
        let link = Link { clicks: claimed.unwrap_or(link.clicks), ..link };
        match resolve(link, source.visitor(&head, link.options), now) {
            Resolution::Redirect { url, route } => {
                let mut empty = replies::recycle(head);
                let is_in_total = claimed.is_some() && source.is_click();
                match source.on(cached.id, cached.destination(route), now) {
                    Some(click) => {
                        self.counter.count(Click { is_in_total, ..click }, cached.stamp, holder);
                    }
                    None => end_prefetch(empty.headers_mut()),
                }
                replies::redirect(empty, url.as_bytes())
            }
            Resolution::Fallback(url) => replies::redirect(replies::recycle(head), url.as_bytes()),
            other => self.refuse(domain, other),
        }
    }

    async fn answer(
        &self,
        domain: Domain<'_>,
        code: &Code,
        cached: Option<CachedLink>,
        view: View,
        head: Parts,
    ) -> Result<Response, Error> {
        let holder = Holder::address(Client::of(&head.extensions).address());
        let mut link = self.or_load(cached, holder, &code.key()).await?;
        if link.as_ref().is_some_and(|link| !link.as_link().options.answers_to(code)) {
            let key = code.exact_key();
            link = self.or_load(self.cache.get(&key), holder, &key).await?;
        }
        let Some(link) = link else { return Ok(self.not_found(domain)) };
        if view == View::Redirect {
            let visit = self.visit(head, self.store.now());
            let claimed = self.claim(&visit, &link).await?;
            return Ok(self.follow(domain, visit, &link, claimed));
        }
        match resolve(link.as_link(), Visitor::asking_for(view), self.store.now()) {
            Resolution::Show | Resolution::Fallback(_) => {
                self.describe(domain, code, view, holder).await
            }
            other => Ok(self.refuse(domain, other)),
        }
    }

    async fn or_load(
        &self,
        cached: Option<CachedLink>,
        holder: Holder,
        key: &str,
    ) -> Result<Option<CachedLink>, Error> {
        match cached {
            None => self.loader.load(holder, key.into()).await,
            some => Ok(some),
        }
    }

    /// How many clicks came before this visit, if the link has a cap that they may not have reached.
    async fn claim(&self, visit: &Visit, link: &CachedLink) -> Result<Option<u64>, Error> {
        let Some(cap) = open_cap(link, visit.now) else { return Ok(None) };
        if !self.in_touch.load(Relaxed) {
            return Err(Error::Unavailable("a capped link cannot be counted".to_owned()));
        }
        let (identity, is_click) = (link.stamp.identity, visit.source.is_click());
        let claim = CapClaim { link: link.id, identity, cap, is_click };
        let clicks = self.caps.claim(visit.holder, claim).await?;
        link.note_clicks(clicks);
        Ok(Some(clicks))
    }

    /// Reads the link anew, for its clicks and for its code as it was typed.
    async fn describe(
        &self,
        domain: Domain<'_>,
        code: &Code,
        view: View,
        holder: Holder,
    ) -> Result<Response, Error> {
        let busy = || Error::Unavailable("too many previews are waiting".to_owned());
        let read = async {
            let _turn = self.previews.take(holder).await.map_err(|_| busy())?;
            LinkRecord::find_untagged(&self.store, code).await
        };
        let link = timeout(PREVIEWS.longest_wait, read).await.map_err(|_| busy())??;
        let Some(link) = link else { return Ok(self.not_found(domain)) };
        let answer = resolve(link.as_link(), Visitor::asking_for(view), self.store.now());
        let (url, options) = match &answer {
            Resolution::Show => (link.url.as_str(), Some(&link.options)),
            Resolution::Fallback(url) => (&**url, None),
            _ => return Ok(self.refuse(domain, answer)),
        };
        let LinkRecord { code, created_at, clicks, .. } = &link;
        let previewed = Previewed { code, url, options, created_at: *created_at, clicks: *clicks };
        Ok(page(match view {
            View::Qr => self.pages.svg_of(&link.full_code()),
            _ => self.pages.preview_on(brand(domain), previewed),
        }))
    }

    /// The page for a visitor who does not get what they asked for.
    fn refuse(&self, domain: Domain<'_>, resolution: Resolution<'_>) -> Response {
        match resolution {
            Resolution::Disabled => self.fail(domain, Failure::Disabled),
            Resolution::Expired => self.fail(domain, Failure::Expired),
            Resolution::Unknown
            | Resolution::Redirect { .. }
            | Resolution::Fallback(_)
            | Resolution::Show => self.not_found(domain),
        }
    }

    fn not_found(&self, domain: Domain<'_>) -> Response {
        match domain.and_then(|domain| domain.not_found_url.as_ref()) {
            Some(url) => replies::redirect(Response::default(), url.as_bytes()),
            None => self.fail(domain, Failure::NotFound),
        }
    }

    fn fail(&self, domain: Domain<'_>, failure: Failure) -> Response {
        page(self.pages.failure(brand(domain), failure))
    }

    fn fixed_path(&self, domain: Domain<'_>, path: &str) -> (Response, &'static str) {
        match path {
            "/" => {
                let root = domain.and_then(|domain| domain.root_url.as_deref());
                let home = root.unwrap_or(self.pages.site_base().as_str());
                (replies::redirect(Response::default(), home.as_bytes()), "/")
            }
            // A crawler has to fetch a link to see its `noindex`, and so do chat previews.
            "/robots.txt" => {
                (plain_text(StatusCode::OK, "User-agent: *\nAllow: /\n"), "/robots.txt")
            }
            "/-/live" => (plain_text(StatusCode::OK, "live\n"), "/-/live"),
            "/-/ready" if self.in_touch.load(Relaxed) => {
                (plain_text(StatusCode::OK, "ready\n"), "/-/ready")
            }
            "/-/ready" => {
                (plain_text(StatusCode::SERVICE_UNAVAILABLE, "the database is away\n"), "/-/ready")
            }
            _ => match shorthop_pages::asset(path) {
                Some(asset) => (page(asset), "asset"),
                None => (self.not_found(domain), "unknown_path"),
            },
        }
    }
}

/// The cap of a link that redirects, as far as is known here.
fn open_cap(link: &CachedLink, now: Timestamp) -> Option<u32> {
    let link = link.as_link();
    link.options.max_clicks.filter(|_| link.state(now) == LinkState::Active)
}

fn brand(domain: Domain<'_>) -> Option<Brand<'_>> {
    domain.map(|domain| Brand { name: &domain.name, has_home: domain.root_url.is_some() })
}

fn route_of(view: View) -> &'static str {
    match view {
        View::Redirect => "/{code}",
        View::Preview => "/{code}+",
        View::Qr => "/{code}/qr",
    }
}
