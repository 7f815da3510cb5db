//! The path of a request: find the endpoint, identify the caller, run the handler, add CORS.

use std::convert::Infallible;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{ALLOW, AUTHORIZATION};
use http::request::Parts;
use http::{HeaderValue, Method, Request};
use http_body::Body;
use shorthop_http::{BodyError, Client, MoreBody, Response, Route, read_body};
use shorthop_service::{API_KEY_HEADER, BaseUrl, Caller, Error, ErrorCode, Refusal, Shortener};
use shorthop_status::Monitor;

use crate::endpoint::{Call, Endpoint, Key, State};
use crate::handlers::ENDPOINTS;
use crate::input::Incoming;
use crate::prefix::endpoint_path;
use crate::{cors, refusals};

/// The API under `/v1` and `/api/v1`, and `/openapi.json`. It is cheap to clone.
///
/// Limits are counted by the request's [`Client`] extension.
#[derive(Clone, Debug)]
pub struct Api(Arc<State>);

static ROUTER: LazyLock<matchit::Router<&'static [Endpoint]>> = LazyLock::new(|| {
    let mut router = matchit::Router::new();
    for same_path in ENDPOINTS.chunk_by(|a, b| a.operation.path == b.operation.path) {
        let inserted = router.insert(same_path[0].operation.path, same_path);
        inserted.expect("the endpoints of one path stand together");
    }
    router
});

impl Api {
    /// `base_url` is the public address of `/v1`, which the description names.
    pub fn new(shortener: Shortener, monitor: Monitor, base_url: &BaseUrl) -> Self {
        let site_base = shortener.short_base().clone();
        Self::with_site(shortener, monitor, base_url, site_base)
    }

    /// [`Self::new`], for a website that is not on the short links' host.
    #[doc(hidden)]
    pub fn with_site(
        shortener: Shortener,
        monitor: Monitor,
        base_url: &BaseUrl,
        site_base: BaseUrl,
    ) -> Self {
        let description = crate::openapi(base_url).to_string().into();
        Self(Arc::new(State { shortener, monitor, description, site_base }))
    }

    /// Whether a request for `path` is the API's to answer.
    pub fn handles(path: &str) -> bool {
        endpoint_path(path).is_some()
    }

    async fn route(&self, head: &Parts, body: Result<Bytes, BodyError>) -> Response {
        if cors::is_preflight(head) {
            return with_route(cors::preflight(), "preflight");
        }
        let Some(found) = endpoint_path(head.uri.path()).and_then(|path| ROUTER.at(path).ok())
        else {
            let refusal = Refusal::new(ErrorCode::NotFound, "There is no such endpoint.");
            return with_route(self.refuse(&refusal.into()), "unknown_endpoint");
        };
        let method = if head.method == Method::HEAD { &Method::GET } else { &head.method };
        let response = match found.value.iter().find(|endpoint| endpoint.operation.method == method)
        {
            Some(endpoint) => {
                let parameter = found.params.iter().next().map_or("", |(_, value)| value);
                let request = Incoming { shortener: &self.0.shortener, head, parameter, body };
                let result = self.run(endpoint, request).await;
                result.unwrap_or_else(|error| {
                    let is_described = endpoint.error_codes().contains(&error.code());
                    debug_assert!(
                        is_described,
                        "{} does not list {}",
                        endpoint.operation.id,
                        error.code()
                    );
                    self.refuse(&error)
                })
            }
            None => self.refuse_method(found.value),
        };
        with_route(response, found.value[0].operation.path)
    }

    async fn run(&self, endpoint: &Endpoint, request: Incoming<'_>) -> Result<Response, Error> {
        let address = Client::of(&request.head.extensions).address();
        let caller = match endpoint.operation.key {
            Key::Ignored => Caller::anonymous(address),
            Key::Optional | Key::For(_) => {
                let headers = &request.head.headers;
                let authorization = headers.get(AUTHORIZATION).map(HeaderValue::as_bytes);
                let api_keys = headers.get_all(API_KEY_HEADER).iter().map(HeaderValue::as_bytes);
                let api_keys = Vec::from_iter(api_keys);
                self.0.shortener.authenticate_headers(address, authorization, &api_keys).await?
            }
        };
        if let Key::For(scope) = endpoint.operation.key {
            caller.require(scope)?;
        }
        (endpoint.handler)(Call { state: Arc::clone(&self.0), caller }, &request).await
    }

    fn refuse(&self, error: &Error) -> Response {
        self.0.shortener.count_refusal(error.code());
        refusals::response(error)
    }

    fn refuse_method(&self, endpoints: &[Endpoint]) -> Response {
        let methods = endpoints
            .iter()
            .map(|it| &it.operation.method)
            .map(|it| if it == Method::GET { "GET, HEAD" } else { it.as_str() });
        let allowed = methods.collect::<Vec<_>>().join(", ");
        let refusal =
            Refusal::new(ErrorCode::MethodNotAllowed, format!("This endpoint takes {allowed}."));
        let mut response = self.refuse(&refusal.into());
        response.headers_mut().extend(HeaderValue::try_from(allowed).map(|value| (ALLOW, value)));
        response
    }
}

impl<B: Body<Data: Send> + Send + 'static> tower::Service<Request<B>> for Api {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (api, (head, body)) = (self.clone(), request.into_parts());
        Box::pin(async move {
            let response = api.route(&head, read_body(body).await).await;
            let mut response = MoreBody::gather_for::<B>(response).await;
            cors::add_cors_headers(head.uri.path(), response.headers_mut());
            Ok(response)
        })
    }
}

fn with_route(mut response: Response, route: &'static str) -> Response {
    response.extensions_mut().insert(Route(route));
    response
}
