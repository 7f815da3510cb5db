//! The path of a request: who is calling, the body, rmcp, the reply.

use std::convert::Infallible;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE, COOKIE};
use http::{Extensions, HeaderValue, Request};
use http_body_util::BodyExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use shorthop_http::{Body, BodyError, Client, Response, Route, read_body};
use shorthop_service::{API_KEY_HEADER, BaseUrl, Error, ErrorCode, Refusal, Shortener};

use crate::handler::{Handler, ToolContext};
use crate::{allowed, refusal};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The MCP endpoint, whatever the request's path. It is cheap to clone.
#[derive(Clone)]
pub struct Mcp {
    shortener: Shortener,
    protocol: Arc<StreamableHttpService<Handler, NeverSessionManager>>,
}

impl Mcp {
    /// A `Host` or an `Origin` that is neither one of `allowed` nor loopback gets 403.
    pub fn new(shortener: Shortener, allowed: &[BaseUrl]) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_allowed_hosts(allowed::hosts(allowed))
            .with_allowed_origins(allowed::origins(allowed));
        let handler = Handler(shortener.clone());
        let sessions = Arc::new(NeverSessionManager::default());
        let protocol = StreamableHttpService::new(move || Ok(handler.clone()), sessions, config);
        Self { shortener, protocol: Arc::new(protocol) }
    }

    async fn answer<B>(&self, request: Request<B>) -> Result<Response, Error>
    where
        B: http_body::Body + 'static,
    {
        let (mut parts, body) = request.into_parts();
        let mut body = read_body(body).await.map_err(unreadable)?;
        if body.starts_with(BYTE_ORDER_MARK) {
            body = body.slice(BYTE_ORDER_MARK.len()..);
        }

        let address = Client::of(&parts.extensions).address();
        let authorization = parts.headers.get(AUTHORIZATION).map(HeaderValue::as_bytes);
        let api_keys = parts.headers.get_all(API_KEY_HEADER).iter().map(HeaderValue::as_bytes);
        let api_keys = Vec::from_iter(api_keys);
        let caller = self.shortener.authenticate_headers(address, authorization, &api_keys).await?;

        // rmcp logs whole requests when debugging, so it is not shown a key or the address.
        for secret in [AUTHORIZATION.as_str(), API_KEY_HEADER, COOKIE.as_str()] {
            parts.headers.remove(secret);
        }
        parts.extensions = Extensions::new();
        let tool_context = Arc::new(ToolContext { caller, denial: OnceLock::new() });
        parts.extensions.insert(Arc::clone(&tool_context));

        let response = self.protocol.handle(Request::from_parts(parts, Body::new(body))).await;
        if let Some(denial) = tool_context.denial.get() {
            return Err(denial.clone());
        }
        // It always ends: nothing here sends progress or accepts a subscription.
        let (mut parts, body) = response.into_parts();
        let Ok(body) = body.collect().await;
        let body = body.to_bytes();
        if !body.is_empty() {
            let plain = HeaderValue::from_static("text/plain; charset=utf-8");
            parts.headers.entry(CONTENT_TYPE).or_insert(plain);
        }
        parts.headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        Ok(Response::from_parts(parts, body.into()))
    }
}

impl<B> tower::Service<Request<B>> for Mcp
where
    B: http_body::Body<Data: Send> + Send + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let mcp = self.clone();
        Box::pin(async move {
            let answer = mcp.answer(request).await;
            let mut response =
                answer.unwrap_or_else(|error| refusal::as_response(&mcp.shortener, &error));
            response.extensions_mut().insert(Route("/mcp"));
            Ok(response)
        })
    }
}

impl fmt::Debug for Mcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mcp").finish_non_exhaustive()
    }
}

fn unreadable(error: BodyError) -> Refusal {
    match error {
        BodyError::TooLarge => Refusal::new(ErrorCode::TooLarge, "The body is larger than 64 KB."),
        BodyError::TimedOut => Refusal::new(ErrorCode::RequestTimeout, "The body came too slowly."),
        BodyError::Broken => Refusal::new(ErrorCode::InvalidJson, "The body is incomplete."),
    }
}
