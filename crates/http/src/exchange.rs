//! The path of one request, from its head to its response.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::poll_immediate;
use http::header::{CONNECTION, CONTENT_LENGTH, HOST, RETRY_AFTER};
use http::{HeaderName, HeaderValue, Method, Request, StatusCode, Version};
use http_body::Body as _;
use hyper::body::Incoming;
use shorthop_shares::Holder;
use tokio::time::{Instant, timeout};
use tower::{Service, ServiceExt};

use crate::connection::{Connection, Port};
use crate::memory::size_of_head;
use crate::shared::Shared;
use crate::streaming::Outgoing;
use crate::{
    BodyError, BodyLimit, Cause, MoreBody, RequestBody, Response, Route, authority, json_error,
};

const X_REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// A request in progress takes another place for each this many bytes. That bounds the memory of
/// those whose connections have gone, which eviction cannot free.
const BYTES_PER_PLACE: usize = 16 * 1024;

/// The services that a server can run.
pub(crate) trait App:
    Service<Request<RequestBody>, Response = Response, Error = Infallible, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> App for S where
    S: Service<Request<RequestBody>, Response = Response, Error = Infallible, Future: Send>
        + Clone
        + Send
        + Sync
        + 'static
{
}

pub(crate) async fn respond(
    connection: Arc<Connection>,
    app: impl App,
    mut request: Request<Incoming>,
) -> Result<http::Response<Outgoing>, Infallible> {
    let Connection { shared, activity, footprint, peer, .. } = &*connection;
    let started = Instant::now();
    activity.progress(started);
    footprint.note_request();

    let client = shared.trusted_proxies.client(*peer, &shared.client_ip_header, request.headers());
    request.extensions_mut().insert(client);
    let is_http2 = request.version() == Version::HTTP_2;
    let is_head = request.method() == Method::HEAD;
    let decoration = shared.decorate_refusal.map(|decorate| (decorate, request.uri().clone()));

    // HTTP/2 has read many requests by now, and its connection is stopped only at the next read.
    let is_shed = is_http2 && footprint.is_too_large();
    let has_body = !is_shed && !request.body().is_end_stream();
    let limit = has_body.then(|| shared.body_limit(request.uri().path()));
    let _body_charge = limit.map(|limit| footprint.charge(expected_size(request.body(), limit)));
    let body = match limit {
        Some(limit) => receive(&connection, request.body_mut(), limit).await,
        None => Ok(Bytes::new()),
    };
    let _serving = activity.serving.enter();
    let outcome = if is_shed {
        Err(Refusal::Shed)
    } else if !names_its_host(&request) {
        Err(Refusal::NoHost)
    } else if let Some(gate) = shared.gate.as_ref().filter(|_| connection.port == Port::Plain)
        && let Some(response) = gate(authority(&request), request.uri())
    {
        Ok(response)
    } else {
        let bytes = size_of_head(request.headers())
            + request.uri().path_and_query().map_or(0, |it| it.as_str().len())
            + body.as_ref().map_or(0, Bytes::len);
        let request = request.map(|_| RequestBody::new(body));
        call(shared, Holder::address(client.address()), bytes, app, request).await
    };
    let mut response = outcome.unwrap_or_else(|refusal| {
        let mut response = refusal.into_response(shared);
        if let Some((decorate, uri)) = decoration {
            decorate(uri.path(), response.headers_mut());
        }
        response
    });

    if is_http2 && is_head {
        strip_body(&mut response);
    }
    if !is_http2 && (connection.has_unread_body.load(Relaxed) || !shared.keep_alive.load(Relaxed)) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    let finished = Instant::now();
    activity.progress(finished);
    record(shared, &mut response, finished - started);
    if is_http2 {
        footprint.note_long_headers(response.headers_mut());
    }
    Ok(Outgoing::of(response, &connection))
}

/// Why the server answers in place of the service.
enum Refusal {
    NoHost,
    Shed,
    TimedOut,
    Panicked,
}

fn expected_size(body: &Incoming, limit: BodyLimit) -> usize {
    body.size_hint().upper().map_or(limit.bytes, |size| size.min(limit.bytes as u64) as usize)
}

/// A body that cannot be read is no refusal: the service words that error.
async fn receive(
    connection: &Connection,
    body: &mut Incoming,
    limit: BodyLimit,
) -> Result<Bytes, BodyError> {
    let Connection { activity, has_unread_body, .. } = connection;
    has_unread_body.store(true, Relaxed);
    let _receiving = activity.receiving.enter();
    let received = limit.read(body).await;
    has_unread_body.store(received.is_err(), Relaxed);
    received
}

/// HTTP/1.1 demands one `Host`, and no version allows two.
fn names_its_host(request: &Request<Incoming>) -> bool {
    let hosts = request.headers().get_all(HOST).iter().count();
    hosts == 1 || (hosts == 0 && request.version() != Version::HTTP_11)
}

async fn call(
    shared: &Shared,
    holder: Holder,
    bytes: usize,
    app: impl App,
    request: Request<RequestBody>,
) -> Result<Response, Refusal> {
    if !shared.serving.has_room_for(holder) {
        return Err(Refusal::Shed);
    }
    // `oneshot` calls the service when first polled, so a panic in `call` is caught too.
    let mut answer = pin!(AssertUnwindSafe(app.oneshot(request)).catch_unwind());
    // Most answers are ready at once, and need no place and no timer.
    let answer = match poll_immediate(&mut answer).await {
        Some(answer) => answer,
        None => {
            let _places = shared.serving.take(holder, 1 + bytes / BYTES_PER_PLACE);
            timeout(shared.deadlines.request, answer).await.map_err(|_| Refusal::TimedOut)?
        }
    };
    let Ok(response) = answer.map_err(|_| Refusal::Panicked)?;
    Ok(response)
}

impl Refusal {
    fn into_response(self, shared: &Shared) -> Response {
        let overloaded = |message| {
            let mut response = json_error(StatusCode::SERVICE_UNAVAILABLE, "overloaded", message);
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
            response
        };
        let (mut response, route, cause) = match self {
            Self::NoHost => {
                let message = "An HTTP/1.1 request needs exactly one Host header.";
                let response = json_error(StatusCode::BAD_REQUEST, "invalid_parameter", message);
                (response, "no_host", "the request has no Host, or several")
            }
            Self::Shed => {
                shared.metrics.shed_requests.inc();
                let response = overloaded("The server is busy. Try again shortly.");
                (response, "shed", "too many requests are in progress")
            }
            Self::TimedOut => {
                let response = overloaded("The request took too long. Try again shortly.");
                (response, "timed_out", "the handler missed the request deadline")
            }
            Self::Panicked => {
                let message = "Something went wrong on the server.";
                let response = json_error(StatusCode::INTERNAL_SERVER_ERROR, "internal", message);
                (response, "panicked", "the handler panicked")
            }
        };
        response.extensions_mut().insert(Route(route));
        response.extensions_mut().insert(Cause(cause.to_owned()));
        response
    }
}

/// hyper leaves out the body of a response to HEAD only on HTTP/1.
fn strip_body(response: &mut Response) {
    let length = std::mem::take(response.body_mut()).size_hint().lower();
    if length > 0 && response.extensions().get::<MoreBody>().is_none() {
        response.headers_mut().entry(CONTENT_LENGTH).or_insert(length.into());
    }
}

/// Counts the response and gives it the id under which the log knows it.
fn record(shared: &Shared, response: &mut Response, took: Duration) {
    let route = response.extensions().get().copied().unwrap_or(Route("other"));
    shared.metrics.requests.record(route, response.status(), took);

    let id = shared.request_ids.next();
    let (route, status) = (route.0, response.status().as_u16());
    if !response.status().is_server_error() {
        tracing::debug!(request_id = id.to_str().ok(), route, status, ?took, "request answered");
    } else if let Some(suppressed) = shared.failure_log.admit(Instant::now().into_std()) {
        tracing::error!(
            request_id = id.to_str().ok(),
            route,
            status,
            cause = response.extensions().get().map(|Cause(cause)| cause.as_str()),
            suppressed = (suppressed > 0).then_some(suppressed),
            "request failed"
        );
    }
    response.headers_mut().insert(X_REQUEST_ID, id);
}
