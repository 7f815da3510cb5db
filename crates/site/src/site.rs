//! The service, and the path of one request through it.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{ALLOW, CONTENT_LENGTH};
use http::request::Parts;
use http::{Method, Request};
use percent_encoding::percent_decode_str;
use shorthop_http::{BodyError, MoreBody, read_body};
use shorthop_oidc::Provider;
use shorthop_pages::{Pages, Response};
use shorthop_service::Shortener;
use shorthop_status::Monitor;

use crate::fields::Fields;
use crate::forms::{receipts, unsent};
use crate::import::upload;
use crate::problem::Problem;
use crate::request::{Outcome, PageRequest};
use crate::routes::{self, Route};
use crate::state::State;
use crate::{admission, docs};

/// The website. It answers any path, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Site(Arc<State>);

/// What only some instances have.
#[derive(Debug)]
pub struct SiteExtras {
    /// Whether there is an MCP server to tell of.
    pub has_mcp: bool,
    /// What members can sign in with besides a password.
    pub provider: Option<Provider>,
}

impl Site {
    /// A site whose API reference is rendered from the OpenAPI document `openapi`.
    pub fn new(
        shortener: Shortener,
        monitor: Monitor,
        pages: Pages,
        openapi: serde_json::Value,
    ) -> Self {
        Self::with(
            shortener,
            monitor,
            pages,
            &openapi,
            SiteExtras { has_mcp: true, provider: None },
        )
    }

    #[doc(hidden)]
    pub fn with(
        shortener: Shortener,
        monitor: Monitor,
        pages: Pages,
        openapi: &serde_json::Value,
        SiteExtras { has_mcp, provider }: SiteExtras,
    ) -> Self {
        let described = openapi["servers"][0]["url"].as_str().map(str::to_owned);
        let api_base = described.unwrap_or_else(|| format!("{}/v1", pages.site_base()));
        let reference = docs::render(openapi, &api_base, &pages, &shortener, has_mcp);
        Self(Arc::new(State {
            shortener,
            monitor,
            pages,
            reference,
            api_base,
            has_mcp,
            provider,
            return_pages: routes::return_pages(),
        }))
    }
}

impl<B> tower::Service<Request<B>> for Site
where
    B: http_body::Body<Data: Send> + Send + 'static,
{
    type Response = shorthop_http::Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let site = Arc::clone(&self.0);
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let body = match head.method {
                Method::POST if head.uri.path() == upload::PATH => upload::LIMIT.read(body).await,
                Method::POST => read_body(body).await,
                _ => Ok(Bytes::new()),
            };
            let mut response = answer(&site, &head, body).await;
            if head.method == Method::HEAD {
                let length = std::mem::take(response.body_mut()).len();
                let is_whole = response.extensions_mut().remove::<MoreBody>().is_none();
                response.headers_mut().extend(is_whole.then(|| (CONTENT_LENGTH, length.into())));
            }
            Ok(MoreBody::gather_for::<B>(response.map(Into::into)).await)
        })
    }
}

async fn answer(site: &State, head: &Parts, body: Result<Bytes, BodyError>) -> Response {
    let (route, code) = routes::find(head.uri.path());
    let query = Fields::parse(head.uri.query().unwrap_or_default().as_bytes());
    let code = percent_decode_str(code).decode_utf8_lossy();
    let link = site.shortener.link_name(&code, query.get("domain"));
    let mut request = PageRequest::new(site, head, route.section, route.access, &link, query);
    let outcome = dispatch(&mut request, route, body).await;
    let mut response = outcome.unwrap_or_else(|problem| request.error_page(problem));
    if response.status() == http::StatusCode::METHOD_NOT_ALLOWED {
        response.headers_mut().insert(ALLOW, route.allow());
    }
    admission::update_cookie(&request, &mut response).await;
    response.extensions_mut().insert(shorthop_http::Route(route.name));
    response
}

async fn dispatch(
    request: &mut PageRequest<'_>,
    route: &Route,
    body: Result<Bytes, BodyError>,
) -> Outcome {
    if !route.takes(&request.head.method) {
        return Err(Problem::wrong_method());
    }
    let form = if request.head.uri.path() == upload::PATH {
        Ok(upload::receive(request, body).await)
    } else {
        let form = body.map_err(Problem::from);
        form.and_then(|body| Fields::parse_form(&body).ok_or_else(Problem::not_utf8))
    };
    let read = form.map(|form| request.form = form);
    // The visitor is identified first, so that the page for an unreadable form names their account.
    let sign_in_first = admission::admit(request).await?;
    read?;
    if let Some(response) = sign_in_first {
        return Ok(response);
    }
    match receipts::named_in_query(request).await {
        Ok(receipt) => request.receipt = receipt,
        Err(problem) if request.head.method == Method::POST => {
            return Ok(unsent::refuse(request, problem));
        }
        Err(problem) => return Err(problem),
    }
    route.answer(request).await
}
