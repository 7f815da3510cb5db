//! An API on a clock that stands still, and a client of it.

use std::net::IpAddr;

use http::{HeaderMap, HeaderName, Request};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use shorthop_api::Api;
use shorthop_domain::Tier;
use shorthop_service::{Caller, Shortener};
use shorthop_status::Monitor;
use shorthop_storage::StoreOptions;
use shorthop_testkit::{Clock, TestDatabase};
use tower::ServiceExt;

/// The clock's time, in Unix seconds.
pub(crate) const NOW: i64 = 1_900_000_000;

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) shortener: Shortener,
    api: Api,
    address: IpAddr,
    headers: HeaderMap,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    /// A string if it is not JSON.
    pub(crate) body: Value,
}

impl Client {
    pub(crate) async fn new(db: &TestDatabase) -> Self {
        let clock = Clock::at("2030-03-17T17:46:40Z");
        let store = StoreOptions::default().clock(clock.reader()).open(db.url()).await.unwrap();
        let builder = Shortener::builder(store.clone(), "go.example.org".parse().unwrap());
        let shortener = builder.build().await.unwrap();
        let base_url = "api.example.org/v1".parse().unwrap();
        let api = Api::new(shortener.clone(), Monitor::new(store), &base_url);
        Self { shortener, api, address: [192, 0, 2, 1].into(), headers: HeaderMap::new() }
    }

    pub(crate) fn at(&self, address: &str) -> Self {
        Self { address: address.parse().unwrap(), ..self.clone() }
    }

    pub(crate) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(HeaderName::from_static(name), value.parse().unwrap());
        client
    }

    pub(crate) async fn new_key(&self, name: &str) -> String {
        let caller = Caller::operator();
        let operator = self.shortener.operator(&caller).unwrap();
        operator.create_account(name, Tier::Free).await.unwrap().reveal().to_owned()
    }

    pub(crate) async fn with_new_key(&self, name: &str) -> Self {
        self.with("authorization", &format!("Bearer {}", self.new_key(name).await))
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "").await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Reply {
        self.with("content-type", "application/json").send("POST", path, body.to_string()).await
    }

    pub(crate) async fn shorten(&self, body: Value) -> Reply {
        self.post("/v1/links", body).await
    }

    /// Makes a link with this ending.
    pub(crate) async fn link(&self, alias: &str) {
        let reply = self.shorten(json!({ "url": "example.com/page", "alias": alias })).await;
        assert_eq!(reply.status, 201, "{reply:?}");
    }

    pub(crate) async fn send(&self, method: &str, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        let client = shorthop_http::Client::new(self.address);
        let request = Request::builder().method(method).uri(path).extension(client);
        let mut request = request.body(shorthop_http::Body::from(body.into())).unwrap();
        request.headers_mut().clone_from(&self.headers);
        let (head, body) = self.api.clone().oneshot(request).await.unwrap().into_parts();
        let text = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Reply { status: head.status.as_u16(), headers: head.headers, body }
    }
}

impl Reply {
    /// Empty if it is absent.
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The status, then any error's code and field: `422 invalid_url url`.
    pub(crate) fn summary(&self) -> String {
        let [code, field] =
            ["code", "field"].map(|it| self.body["error"][it].as_str().unwrap_or(""));
        format!("{} {code} {field}", self.status).trim_end().to_owned()
    }

    /// The limit, what remains, and the seconds until the window ends.
    pub(crate) fn allowance(&self) -> [i64; 3] {
        let number = |name| self.header(&format!("x-ratelimit-{name}")).parse::<i64>().unwrap();
        [number("limit"), number("remaining"), number("reset") - NOW]
    }
}
