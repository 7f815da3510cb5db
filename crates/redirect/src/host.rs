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
use shorthop_http::{Cause, Client, Response, plain_text};
use shorthop_pages::Pages;
use shorthop_shares::{Holder, TurnLimits, Turns};
use shorthop_storage::{ChangeFeed, Error, LinkRecord, Store};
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
    type Future = Either<
        Ready<Result<Response, Infallible>>,
        BoxFuture<'static, Result<Response, Infallible>>,
    >;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let now = |response, route| Either::Left(ready(Ok(labelled(response, route))));
        let host = &self.0;
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            return now(replies::wrong_method(), "wrong_method");
        }
        let Some(path) = ShortPath::parse(request.uri().path()) else {
            let (response, route) = host.fixed_path(request.uri().path());
            return now(response, route);
        };
        let (view, route) = (path.view(), route_of(path.view()));
        let source = ClickSource::of(&request, host.country_header.as_ref());
        let holder = Holder::address(Client::of(request.extensions()).address());
        let cached = host.cache.get(path.key());
        host.metrics.count_lookup(cached.is_some());
        if let (Some(link), View::Redirect) = (&cached, view) {
            return now(host.follow(replies::recycle(request), link, holder, source), route);
        }

        let (host, code) = (Arc::clone(host), path.code());
        Either::Right(Box::pin(async move {
            let response =
                host.answer(&code, cached, view, holder, source).await.unwrap_or_else(|error| {
                    let mut response = page(host.pages.unavailable());
                    response.extensions_mut().insert(Cause(error.to_string()));
                    response
                });
            Ok(labelled(response, route))
        }))
    }
}

impl Host {
    fn follow(
        &self,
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
            other => self.refuse(other),
        }
    }

    async fn answer(
        &self,
        code: &Code,
        cached: Option<CachedLink>,
        view: View,
        holder: Holder,
        source: Option<ClickSource>,
    ) -> Result<Response, Error> {
        let link = match cached {
            None => self.loader.load(holder, code.as_str().into()).await?,
            some => some,
        };
        let Some(link) = link else { return Ok(page(self.pages.not_found())) };
        if view == View::Redirect {
            return Ok(self.follow(Response::default(), &link, holder, source));
        }
        match resolve(link.as_link(), Visitor::asking_for(view), self.store.now()) {
            Resolution::Show => self.describe(code, view, holder).await,
            other => Ok(self.refuse(other)),
        }
    }

    /// Reads the link anew, for its clicks and for its code as it was typed.
    async fn describe(&self, code: &Code, view: View, holder: Holder) -> Result<Response, Error> {
        let busy = || Error::Unavailable("too many previews are waiting".to_owned());
        let read = async {
            let _turn = self.previews.take(holder).await.map_err(|_| busy())?;
            LinkRecord::find_untagged(&self.store, code).await
        };
        let link = timeout(PREVIEWS.longest_wait, read).await.map_err(|_| busy())??;
        let Some(link) = link else { return Ok(page(self.pages.not_found())) };
        Ok(match resolve(link.as_link(), Visitor::asking_for(view), self.store.now()) {
            Resolution::Show if view == View::Qr => page(self.pages.qr(&link.code)),
            Resolution::Show => {
                page(self.pages.preview(&link.code, &link.url, link.created_at, link.clicks))
            }
            other => self.refuse(other),
        })
    }

    /// The page for a visitor who does not get what they asked for.
    fn refuse(&self, resolution: Resolution<'_>) -> Response {
        page(match resolution {
            Resolution::Disabled => self.pages.disabled(),
            Resolution::Expired => self.pages.expired(),
            Resolution::Redirect(_) | Resolution::Show => self.pages.not_found(),
        })
    }

    fn fixed_path(&self, path: &str) -> (Response, &'static str) {
        match path {
            "/" => (
                replies::redirect(Response::default(), self.pages.site_base().as_str().as_bytes()),
                "/",
            ),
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
                None => (page(self.pages.not_found()), "unknown_path"),
            },
        }
    }
}

fn route_of(view: View) -> &'static str {
    match view {
        View::Redirect => "/{code}",
        View::Preview => "/{code}+",
        View::Qr => "/{code}/qr",
    }
}
