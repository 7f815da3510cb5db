//! The service that the tests run.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use futures_util::future::BoxFuture;
use futures_util::stream;
use http::{Request, StatusCode};
use shorthop_http::{
    BodyError, Cause, Client, MoreBody, RequestBody, Response, Route, json_error, read_body,
};
use shorthop_testkit::eventually;
use tokio::sync::Semaphore;

/// Holds requests for `/hold` and `/freeze` until the test lets them go.
pub(crate) struct Gate {
    arrived: AtomicUsize,
    open: Semaphore,
}

impl Gate {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { arrived: AtomicUsize::new(0), open: Semaphore::new(0) })
    }

    pub(crate) fn wait_for(&self, requests: usize) {
        eventually("requests at the gate", || self.arrived.load(SeqCst) == requests);
    }

    pub(crate) fn arrived(&self) -> usize {
        self.arrived.load(SeqCst)
    }

    pub(crate) fn open(&self) {
        self.open.close();
    }
}

pub(crate) fn call(
    gate: Arc<Gate>,
    request: Request<RequestBody>,
) -> BoxFuture<'static, Result<Response, Infallible>> {
    assert!(request.uri().path() != "/panic/call", "cannot serve {}", request.uri());
    Box::pin(async move { Ok(answer(&gate, request).await) })
}

async fn answer(gate: &Arc<Gate>, request: Request<RequestBody>) -> Response {
    let text = |text: String| Response::new(text.into());
    let path = request.uri().path().to_owned();
    match path.as_str() {
        "/client" => {
            let client = Client::of(request.extensions());
            text(format!("{} {}", client.address(), client.via_trusted_proxy()))
        }
        "/echo" => match read_body(request.into_body()).await {
            Ok(body) => Response::new(body.into()),
            Err(BodyError::TooLarge) => json_error(StatusCode::PAYLOAD_TOO_LARGE, "large", ""),
            Err(BodyError::TimedOut) => json_error(StatusCode::REQUEST_TIMEOUT, "late", ""),
            Err(BodyError::Broken) => json_error(StatusCode::BAD_REQUEST, "broken", ""),
        },
        "/fail" => {
            let mut response = json_error(StatusCode::INTERNAL_SERVER_ERROR, "internal", "\"é\"\n");
            response.extensions_mut().insert(Route("fail"));
            response.extensions_mut().insert(Cause("disk full\nforged line \u{1b}[31m".into()));
            response
        }
        "/hold" => {
            gate.arrived.fetch_add(1, SeqCst);
            gate.open.acquire().await.unwrap_err();
            text("held".into())
        }
        // Stops the server's only thread, so that it accepts and reads nothing.
        "/freeze" => {
            gate.arrived.fetch_add(1, SeqCst);
            eventually("the gate opens", || gate.open.is_closed());
            text("thawed".into())
        }
        "/huge" => Response::new(vec![b'x'; 64 << 20].into()),
        "/long" => {
            let mut response = Response::default();
            response.headers_mut().insert("location", "a".repeat(48_000).parse().unwrap());
            response
        }
        // A megabyte at a time, without end, or until as many as the query says and then a failure.
        "/stream" => {
            let most = request.uri().query().map_or(usize::MAX, |most| most.parse().unwrap());
            let gate = Arc::clone(gate);
            let mut response = text("first".into());
            response.extensions_mut().insert(MoreBody::new(stream::repeat_with(move || {
                let made = gate.arrived.fetch_add(1, SeqCst);
                if made < most { Ok(vec![b'x'; 1 << 20]) } else { Err("disk full".to_owned()) }
            })));
            response
        }
        "/page" => Response::new(vec![b'x'; 65_536].into()),
        "/panic/future" => {
            tokio::task::yield_now().await;
            panic!("cannot serve {}", request.uri())
        }
        "/status" => {
            let mut response = Response::default();
            *response.status_mut() = request.uri().query().unwrap().parse().unwrap();
            response
        }
        _ => {
            let mut response = text("hello".into());
            response.extensions_mut().insert(Route("hello"));
            response
        }
    }
}
