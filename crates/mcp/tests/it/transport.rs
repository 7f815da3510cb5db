//! Revisions, hosts, origins, methods and bodies.

use serde_json::json;
use shorthop_http::Route;

use crate::rig::{Rig, message, refused, stateless};

#[tokio::test(flavor = "multi_thread")]
async fn every_2025_revision_is_served_without_a_session() {
    let rig = Rig::new().await;
    for revision in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let client = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client });
        let reply = rig.with("mcp-protocol-version", revision).rpc("initialize", hello).await;
        assert_eq!(reply.body()["result"]["protocolVersion"], revision);
        assert_eq!(reply.body()["result"]["serverInfo"]["name"], "shorthop");
        assert_eq!(reply.headers().get("mcp-session-id"), None);
        assert_eq!(reply.headers()["cache-control"], "no-store");
        assert_eq!(reply.extensions().get(), Some(&Route("/mcp")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_stateless_revision_gets_answers_and_never_a_stream() {
    let rig = Rig::new().await.with("mcp-protocol-version", "2026-07-28");
    let ask =
        async |method, params| rig.with("mcp-method", method).rpc(method, stateless(params)).await;
    let found = ask("server/discover", json!({})).await.into_body();
    assert_eq!(found["result"]["capabilities"], json!({ "tools": {} }));
    assert_eq!(ask("tools/list", json!({})).await.body()["result"]["cacheScope"], "private");
    let changes = json!({ "notifications": { "toolsListChanged": true } });
    assert_eq!(ask("subscriptions/listen", changes).await.body()["error"]["code"], -32601);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_configured_and_loopback_hosts_and_origins_are_accepted() {
    let rig = Rig::new().await;
    let cases = [
        ("host", "WWW.example.org:443", 200),
        ("host", "api.example.org", 200),
        ("host", "localhost:8080", 200),
        ("host", "[::1]:8080", 200),
        ("host", "example.org", 403),
        ("host", "localhost.example.net", 403),
        ("origin", "https://www.example.org", 200),
        ("origin", "http://api.example.org:8080", 200),
        ("origin", "http://127.0.0.1:6274", 200),
        ("origin", "http://[::1]", 200),
        ("origin", "http://www.example.org", 403),
        ("origin", "https://www.example.org:8443", 403),
        ("origin", "http://api.example.org", 403),
        ("origin", "null", 403),
    ];
    for (name, value, status) in cases {
        assert_eq!(rig.with(name, value).rpc("ping", json!({})).await.status(), status, "{value}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn only_post_is_allowed() {
    let rig = Rig::new().await;
    for method in ["GET", "DELETE"] {
        let reply = rig.send(method, String::new()).await;
        assert_eq!(reply.status(), 405);
        assert_eq!(reply.headers()["allow"], "POST");
        assert_eq!(reply.headers()["content-type"], "text/plain; charset=utf-8");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_is_json_of_at_most_64_kb() {
    let (rig, ping) = (Rig::new().await, message("ping", json!({})).to_string());
    let padded = |bytes: usize| ping.clone() + &" ".repeat(bytes - ping.len());
    assert_eq!(rig.send("POST", padded(65_536)).await.status(), 200);
    assert_eq!(refused(&rig.send("POST", padded(65_537)).await), (413, "too_large"));
    assert_eq!(rig.send("POST", format!("\u{feff}{ping}\r\n")).await.status(), 200);
    for broken in ["{".to_owned(), "[".repeat(60_000)] {
        assert_eq!(rig.send("POST", broken).await.body()["error"]["code"], -32700);
    }
}
