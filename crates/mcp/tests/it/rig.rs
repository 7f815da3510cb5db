//! A server on a clock that stands still, and a client that speaks plain JSON-RPC.

use http::{HeaderName, Request};
use http_body_util::BodyExt;
use jiff::Timestamp;
use serde_json::{Value, json};
use shorthop_domain::Tier;
use shorthop_mcp::Mcp;
use shorthop_service::{Builder, Caller, Shortener};
use shorthop_storage::StoreOptions;
use shorthop_testkit::TestDatabase;
use tower::ServiceExt;

/// The clock stands a quarter of a second after this.
pub(crate) const NOW: i64 = 1_800_000_000;

pub(crate) type Reply = http::Response<Value>;

#[derive(Clone)]
pub(crate) struct Rig {
    pub(crate) shortener: Shortener,
    mcp: Mcp,
    headers: http::HeaderMap,
    address: [u8; 4],
    _database: TestDatabase,
}

impl Rig {
    pub(crate) async fn new() -> Self {
        Self::built(|builder| builder).await
    }

    pub(crate) async fn built(options: impl FnOnce(Builder) -> Builder) -> Self {
        let database = TestDatabase::sqlite();
        Self::on(database.clone(), database.url(), options).await
    }

    pub(crate) async fn on(
        database: TestDatabase,
        url: &str,
        options: impl FnOnce(Builder) -> Builder,
    ) -> Self {
        let now = || Timestamp::new(NOW, 250_000_000).unwrap();
        let store = StoreOptions::default().clock(now).open(url).await.unwrap();
        let builder = Shortener::builder(store, "https://go.example.org".parse().unwrap());
        let shortener = options(builder).build().await.unwrap();
        let allowed = ["https://www.example.org", "http://api.example.org:8080/v1"];
        let mcp = Mcp::new(shortener.clone(), &allowed.map(|it| it.parse().unwrap()));
        let headers = http::HeaderMap::new();
        Self { shortener, mcp, headers, address: [192, 0, 2, 1], _database: database }
            .with("host", "www.example.org")
            .with("accept", "application/json, text/event-stream")
            .with("content-type", "application/json")
            .with("mcp-protocol-version", "2025-11-25")
    }

    pub(crate) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut rig = self.clone();
        rig.headers.insert(HeaderName::from_static(name), value.parse().unwrap());
        rig
    }

    pub(crate) fn at_another_address(&self) -> Self {
        Self { address: [192, 0, 2, 2], ..self.clone() }
    }

    pub(crate) async fn with_new_key(&self, name: &str) -> Self {
        self.with("authorization", &format!("Bearer {}", self.new_key(name).await))
    }

    pub(crate) async fn new_key(&self, name: &str) -> String {
        let caller = Caller::operator();
        let operator = self.shortener.operator(&caller).unwrap();
        operator.create_account(name, Tier::Free).await.unwrap().reveal().to_owned()
    }

    /// A reply that is not JSON comes back as a string.
    pub(crate) async fn send(&self, method: &str, body: String) -> Reply {
        let client = shorthop_http::Client::new(self.address.into());
        let request = Request::builder().method(method).uri("/mcp").extension(client);
        let mut request = request.body(body).unwrap();
        *request.headers_mut() = self.headers.clone();
        let (head, body) = self.mcp.clone().oneshot(request).await.unwrap().into_parts();
        let text = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        Reply::from_parts(head, serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    pub(crate) async fn rpc(&self, method: &str, params: Value) -> Reply {
        self.send("POST", message(method, params).to_string()).await
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.rpc("tools/call", json!({ "name": tool, "arguments": arguments })).await
    }

    /// The structured result of a call that must succeed.
    pub(crate) async fn result(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.call(tool, arguments).await.into_body();
        let result = &reply["result"];
        assert_eq!(result["isError"], false, "{reply}");
        assert_eq!(result["content"][0]["text"], result["structuredContent"].to_string());
        result["structuredContent"].clone()
    }

    /// The error code of a call that the tool must refuse.
    pub(crate) async fn refusal(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments).await.into_body();
        let result = &reply["result"];
        assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(true), None));
        result["content"][0]["text"].as_str().unwrap().split_once(": ").unwrap().0.to_owned()
    }

    pub(crate) fn refusals_counted(&self, code: &str) -> String {
        let (mut registry, mut text) = Default::default();
        self.shortener.register_metrics(&mut registry);
        prometheus_client::encoding::text::encode::<String>(&mut text, &registry).unwrap();
        let prefix = format!("refusals_total{{code=\"{code}\"}} ");
        text.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap_or("0").to_owned()
    }
}

pub(crate) fn message(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

/// `params` with what revision 2026-07-28 wants in every request.
pub(crate) fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    params
}

/// The status and code of a refusal at the level of HTTP.
pub(crate) fn refused(reply: &Reply) -> (u16, &str) {
    (reply.status().as_u16(), reply.body()["error"]["code"].as_str().unwrap_or_default())
}
