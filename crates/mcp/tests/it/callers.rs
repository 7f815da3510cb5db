//! Keys and allowances.

use serde_json::json;
use shorthop_service::{Caller, Limits};

use crate::rig::{NOW, Rig, message, refused, stateless};

async fn limited(change: impl FnOnce(&mut Limits)) -> Rig {
    let mut limits = Limits::default();
    change(&mut limits);
    Rig::built(|builder| builder.limits(Some(limits))).await
}

#[tokio::test(flavor = "multi_thread")]
async fn only_tool_calls_spend_and_the_121st_is_429() {
    let rig = Rig::new().await;
    for n in 0..120 {
        assert_eq!(rig.rpc("ping", json!({})).await.status(), 200);
        rig.result("shorten_url", json!({ "url": format!("example.com/{n}") })).await;
    }
    let reply = rig.call("lookup_link", json!({ "code": "abc" })).await;
    assert_eq!(refused(&reply), (429, "rate_limited"));
    let names = ["retry-after", "x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset"];
    let values = names.map(|name| reply.headers()[name].to_str().unwrap().parse::<i64>().unwrap());
    // Rounded up, so that a client which waits until then is not refused again.
    assert_eq!(values, [60, 120, 0, NOW + 61]);
    assert_eq!(rig.refusals_counted("rate_limited"), "1");

    assert_eq!(rig.rpc("tools/list", json!({})).await.status(), 200);
    rig.at_another_address().result("shorten_url", json!({ "url": "example.com" })).await;
    rig.with_new_key("shop").await.result("shorten_url", json!({ "url": "example.com" })).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_shape_of_request_runs_a_tool_for_nothing() {
    let rig = limited(|limits| limits.mcp_calls_per_minute = 1).await;
    rig.result("shorten_url", json!({ "url": "example.com" })).await;

    let call =
        json!({ "name": "shorten_url", "arguments": { "url": "example.com", "alias": "free" } });
    let batch = json!([message("tools/call", call.clone())]);
    assert_eq!(rig.send("POST", batch.to_string()).await.status(), 400);
    let notification = json!({ "jsonrpc": "2.0", "method": "tools/call", "params": call });
    assert_eq!(rig.send("POST", notification.to_string()).await.status(), 202);
    let escaped = message("tools/call", call.clone()).to_string().replace("s/c", r"s\u002fc");
    assert_eq!(rig.send("POST", escaped).await.status(), 429);

    let lying = rig.with("mcp-method", "tools/list").with("mcp-name", "shorten_url");
    assert!(lying.rpc("tools/call", call.clone()).await.status().is_client_error());
    let lying = lying.with("mcp-protocol-version", "2026-07-28");
    assert_eq!(lying.rpc("tools/call", stateless(call.clone())).await.status(), 400);
    let honest = lying.with("mcp-method", "tools/call");
    assert_eq!(refused(&honest.rpc("tools/call", stateless(call)).await), (429, "rate_limited"));

    assert!(rig.shortener.lookup(&Caller::operator(), "free").await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_foreign_page_cannot_spend_its_visitors_allowance() {
    let rig = limited(|limits| limits.mcp_calls_per_minute = 1).await;
    let (page, link) = (rig.with("origin", "https://example.net"), json!({ "url": "example.com" }));
    assert_eq!(page.call("shorten_url", link.clone()).await.status(), 403);
    rig.result("shorten_url", link).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn reporting_spends_the_reports_allowance_too() {
    let rig = limited(|limits| limits.reports_per_hour = 1).await;
    rig.result("shorten_url", json!({ "url": "example.com", "alias": "spam" })).await;
    rig.result("report_link", json!({ "short_url": "spam" })).await;
    assert_eq!(rig.refusal("report_link", json!({ "short_url": "spam" })).await, "rate_limited");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_owns_its_links_and_keeps_to_its_tier() {
    let rig = limited(|limits| limits.free_links_per_day = 1).await;
    let keyed = rig.with_new_key("shop").await;
    let owned = keyed.result("shorten_url", json!({ "url": "example.com" })).await;
    assert_eq!(owned["state"], "active");
    let seen = rig.result("lookup_link", json!({ "code": owned["code"] })).await;
    assert_eq!(seen.get("state"), None);
    assert_eq!(keyed.refusal("shorten_url", json!({ "url": "example.net" })).await, "rate_limited");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_key_is_401_and_another_scheme_is_no_key() {
    let rig = Rig::built(|builder| builder.anonymous(false)).await;
    let reply = rig.with("authorization", "Bearer wrong").rpc("tools/list", json!({})).await;
    assert_eq!(refused(&reply), (401, "invalid_key"));
    assert_eq!(reply.headers()["www-authenticate"], "Bearer");

    let (basic, link) = (rig.with("authorization", "Basic YTpi"), json!({ "url": "example.com" }));
    assert_eq!(basic.refusal("shorten_url", link.clone()).await, "invalid_key");
    rig.with_new_key("shop").await.result("shorten_url", link).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn x_api_key_is_a_key_when_it_has_our_prefix() {
    let rig = Rig::new().await;
    let (key, link) = (rig.new_key("shop").await, json!({ "url": "example.com" }));
    assert_eq!(
        rig.with("x-api-key", &key).result("shorten_url", link.clone()).await["state"],
        "active"
    );
    let keyless = rig.with("x-api-key", "a-gateways-key").result("shorten_url", link.clone()).await;
    assert_eq!(keyless.get("state"), None);
    let cut_short = rig.with("x-api-key", &key[..20]).call("shorten_url", link).await;
    assert_eq!(refused(&cut_short), (401, "invalid_key"));
}

#[tokio::test(flavor = "multi_thread")]
async fn new_links_without_a_key_can_have_a_limit_of_their_own() {
    let link = |number: u32| json!({ "url": format!("example.com/{number}") });
    for (minute, day) in [(Some(2), None), (None, Some(2)), (Some(9), Some(2))] {
        let rig =
            limited(|it| (it.mcp_links_per_minute, it.mcp_links_per_day) = (minute, day)).await;
        for number in [1, 1, 2, 2] {
            rig.result("shorten_url", link(number)).await;
        }
        assert_eq!(rig.refusal("shorten_url", link(3)).await, "rate_limited");
        rig.at_another_address().result("shorten_url", link(3)).await;
        let keyed = rig.with_new_key("shop").await;
        for number in 1..=3 {
            keyed.result("shorten_url", link(number)).await;
        }
    }
}
