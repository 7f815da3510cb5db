//! Paths, methods and CORS.

use serde_json::json;
use shorthop_api::Api;
use shorthop_testkit::TestDatabase;

use crate::client::Client;

#[tokio::test]
async fn a_wrong_method_is_told_the_right_ones() {
    let db = TestDatabase::sqlite();
    let client = Client::new(&db).await;
    let cases = [
        ("GET", "/v1/links", "POST"),
        ("GET", "/api/v1/links/bulk", "POST"),
        ("OPTIONS", "/v1/reports", "POST"),
        ("DELETE", "/v1/links/abc", "GET, HEAD"),
        ("PUT", "/v1/account/links/abc", "GET, HEAD, PATCH, DELETE"),
    ];
    for (method, path, allowed) in cases {
        let reply = client.send(method, path, "").await;
        assert_eq!(
            (reply.summary().as_str(), reply.header("allow")),
            ("405 method_not_allowed", allowed)
        );
    }
    for path in ["/v1", "/v1/", "/v1/link", "/v1/links/abc/more", "/api/v1/v1/health"] {
        assert_eq!(client.get(path).await.summary(), "404 not_found", "{path}");
    }
    assert!(!["/v1x", "/api/v12", "/api", "/health"].into_iter().any(Api::handles));
}

#[tokio::test]
async fn what_the_service_says_of_itself_needs_no_valid_key() {
    let db = TestDatabase::sqlite();
    let client = Client::new(&db).await.with("authorization", "Bearer stale");
    assert_eq!(client.get("/v1/health").await.body, json!({ "ok": true, "version": "1.0.0" }));
    assert_eq!(client.send("HEAD", "/api/v1/health", "").await.status, 200);
    assert_eq!(client.get("/v1/status").await.header("cache-control"), "public, max-age=30");
    for path in ["/openapi.json", "/v1/openapi.json"] {
        assert_eq!(client.get(path).await.body["servers"][0]["url"], "https://api.example.org/v1");
    }
}

#[tokio::test]
async fn any_origin_may_read_v1_and_none_the_websites_copy() {
    let db = TestDatabase::sqlite();
    let page = Client::new(&db).await.with("origin", "https://app.example");
    let asking = page.with("access-control-request-method", "PATCH");
    let requests = [
        (&page, "GET", "/health"),
        (&page, "GET", "/absent"),
        (&page, "PUT", "/links"),
        (&page, "GET", "/account"),
        (&asking, "OPTIONS", "/account/links/abc"),
    ];
    for (client, method, path) in requests {
        let open = client.send(method, &format!("/v1{path}"), "").await;
        assert_eq!(open.header("access-control-allow-origin"), "*");
        assert_eq!(
            open.header("access-control-expose-headers"),
            "X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, Retry-After, Location"
        );
        let own = client.send(method, &format!("/api/v1{path}"), "").await;
        assert!(!own.headers.keys().any(|name| name.as_str().starts_with("access-control")));
    }
    let preflight = asking.send("OPTIONS", "/v1/account/links/abc", "").await;
    assert_eq!((preflight.status, preflight.header("access-control-max-age")), (204, "86400"));
    assert!(preflight.header("access-control-allow-methods").contains("PATCH"));
    let allowed = preflight.header("access-control-allow-headers");
    assert!(allowed.contains("authorization") && allowed.contains("x-api-key"));
}
