//! The path of a request on the short-link host.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::{BoxFuture, Either};
use http::{HeaderName, Method, Request, StatusCode};
use shorthop_domain::{Code, Resolution, ShortPath, View, Visitor, resolve};
use shorthop_http::{Cause, Client, Response, authority, plain_text};
use shorthop_pages::{Brand, Failure, Pages};
use shorthop_shares::{Holder, TurnLimits, Turns};
use shorthop_storage::{ChangeFeed, DomainRecord, Domains, Error, LinkRecord, Store};
use tokio::time::timeout;

use crate::cache::{Cache, CachedLink};
use crate::click_source::{ClickSource, end_prefetch};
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
    pages: Pages,
    country_header: Option<HeaderName>,
    previews: Turns,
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
            store,
            cache,
            counter: Counter::new(options.detail_rows_per_day),
            metrics: Metrics::default(),
            in_touch: AtomicBool::new(true),
            pages,
            country_header: options.country_header,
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
        let source = ClickSource::of(&request, self.country_header.as_ref());
        let holder = Holder::address(Client::of(request.extensions()).address());
        let cached = self.cache.get(path.key());
        self.metrics.count_lookup(cached.is_some());
        if let (Some(link), View::Redirect) = (&cached, view) {
            return now(
                self.follow(domain, replies::recycle(request), link, holder, source),
                route,
            );
        }

        let (host, domain, code) = (Arc::clone(self), domain.cloned(), path.code());
        Either::Right(Box::pin(async move {
            let answer = host.answer(domain.as_ref(), &code, cached, view, holder, source).await;
            let response = answer.unwrap_or_else(|error| {
                let mut response = host.fail(domain.as_ref(), Failure::Unavailable);
                response.extensions_mut().insert(Cause(error.to_string()));
                response
            });
            Ok(labelled(response, route))
        }))
    }

    fn follow(
        &self,
        domain: Domain<'_>,
        mut empty: Response,
        link: &CachedLink,
        holder: Holder,
        source: Option<ClickSource>,
    ) -> Response {
        let now = self.store.now();
        match resolve(link.as_link(), Visitor::asking_for(View::Redirect), now) {
            Resolution::Redirect(url) => {
                match source {
                    Some(source) => self.counter.count(source.on(link.id, now), link.stamp, holder),
                    None => end_prefetch(empty.headers_mut()),
                }
                replies::redirect(empty, url.as_bytes())
            }
            other => self.refuse(domain, other),
        }
    }

    async fn answer(
        &self,
        domain: Domain<'_>,
        code: &Code,
        cached: Option<CachedLink>,
        view: View,
        holder: Holder,
        source: Option<ClickSource>,
    ) -> Result<Response, Error> {
        let link = match cached {
            None => self.loader.load(holder, code.key().into()).await?,
            some => some,
        };
        let Some(link) = link else { return Ok(self.not_found(domain)) };
        if view == View::Redirect {
            return Ok(self.follow(domain, Response::default(), &link, holder, source));
        }
        match resolve(link.as_link(), Visitor::asking_for(view), self.store.now()) {
            Resolution::Show => self.describe(domain, code, view, holder).await,
            other => Ok(self.refuse(domain, other)),
        }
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
        Ok(match resolve(link.as_link(), Visitor::asking_for(view), self.store.now()) {
            Resolution::Show if view == View::Qr => page(self.pages.svg_of(&link.full_code())),
            Resolution::Show => {
                let LinkRecord { code, url, created_at, clicks, .. } = &link;
                page(self.pages.preview_on(brand(domain), code, url, *created_at, *clicks))
            }
            other => self.refuse(domain, other),
        })
    }

    /// The page for a visitor who does not get what they asked for.
    fn refuse(&self, domain: Domain<'_>, resolution: Resolution<'_>) -> Response {
        match resolution {
            Resolution::Disabled => self.fail(domain, Failure::Disabled),
            Resolution::Expired => self.fail(domain, Failure::Expired),
            Resolution::Redirect(_) | Resolution::Show => self.not_found(domain),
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
