//! The four tools.

use serde_json::json;
use shorthop_http::Cause;
use shorthop_testkit::{Proxy, TestDatabase};

use crate::rig::{Rig, refused};

#[tokio::test(flavor = "multi_thread")]
async fn each_tool_says_what_it_may_do() {
    let reply = Rig::new().await.rpc("tools/list", json!({})).await.into_body();
    let listed = reply["result"]["tools"].as_array().unwrap().iter().map(|tool| {
        let output = tool.to_string();
        assert_eq!(tool["outputSchema"]["type"], "object");
        assert!(!output.contains("$ref") && !output.contains("uint"), "{output}");
        let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
        (tool["name"].as_str().unwrap(), hints.map(|it| tool["annotations"][it].as_bool().unwrap()))
    });
    let expected = [
        ("shorten_url", [false, false, true, false]),
        ("lookup_link", [true, false, true, false]),
        ("expand_url", [true, false, true, true]),
        ("report_link", [false, false, false, false]),
    ];
    assert_eq!(listed.collect::<Vec<_>>(), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_is_made_found_and_reported() {
    let rig = Rig::new().await;
    let wanted = json!({ "url": "example.com/menu", "alias": "Lunch" });
    let made = rig.result("shorten_url", wanted.clone()).await;
    assert_eq!(made["short_url"], "https://go.example.org/Lunch");
    assert_eq!(made["created"], true);
    assert_eq!(rig.result("shorten_url", wanted).await["created"], false);

    for code in ["lunch", "https://go.example.org/Lunch", " go.example.org/LUNCH+ "] {
        let found = rig.result("lookup_link", json!({ "code": code })).await;
        assert_eq!(found["url"], "https://example.com/menu", "{code}");
    }
    let report = json!({ "short_url": "lunch", "reason": "Asks for a password" });
    assert_eq!(rig.result("report_link", report).await, json!({ "ok": true }));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_expiry_and_labels_are_offered_and_read_only_with_a_key() {
    let keyless = Rig::new().await;
    let keyed = keyless.with_new_key("shop").await;
    let offered = async |rig: &Rig| {
        let reply = rig.rpc("tools/list", json!({})).await.into_body();
        let arguments = reply["result"]["tools"][0]["inputSchema"]["properties"].as_object();
        Vec::from_iter(arguments.unwrap().keys().cloned()).join(" ")
    };
    assert_eq!(offered(&keyless).await, "url alias");
    assert_eq!(
        offered(&keyed).await,
        "url alias domain expires_at title tags forward_query starts_at max_clicks fallback_url routes"
    );

    let fields = json!({ "expires_at": "2040-01-31T00:00:00Z", "title": "Menu", "tags": ["a"] });
    let mut wanted = fields.clone();
    wanted["url"] = json!("example.com");
    let (own, free) = (
        keyed.result("shorten_url", wanted.clone()).await,
        keyless.result("shorten_url", wanted).await,
    );
    let found = keyed.result("lookup_link", json!({ "code": own["code"] })).await;
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(
            [&own, &found, &free].map(|link| link.get(name)),
            [Some(value), Some(value), None]
        );
    }
    let bad = json!({ "url": "example.com", "tags": "a" });
    assert_eq!(keyed.refusal("shorten_url", bad).await, "invalid_parameter");
}

#[tokio::test(flavor = "multi_thread")]
async fn our_own_unknown_link_expands_to_404() {
    let chain =
        Rig::new().await.result("expand_url", json!({ "url": "go.example.org/none" })).await;
    assert_eq!(chain["hops"], json!([{ "url": "https://go.example.org/none", "status": 404 }]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_begins_with_its_code_and_is_counted() {
    let rig = Rig::new().await;
    let cases = [
        ("shorten_url", json!({}), "missing_url"),
        ("shorten_url", json!({ "url": null }), "missing_url"),
        ("shorten_url", json!({ "url": ["example.com"] }), "invalid_url"),
        ("shorten_url", json!({ "url": "go.example.org/abc" }), "already_short"),
        ("shorten_url", json!({ "url": "example.com", "alias": 2027 }), "invalid_alias"),
        ("shorten_url", json!({ "url": "example.com", "alias": "mcp" }), "alias_taken"),
        ("lookup_link", json!({ "link": "abc" }), "invalid_code"),
        ("lookup_link", json!({ "code": "abc" }), "not_found"),
        ("expand_url", json!({}), "invalid_url"),
        ("report_link", json!({}), "invalid_code"),
        ("report_link", json!({ "short_url": "abc", "reason": true }), "invalid_parameter"),
        ("report_link", json!({ "short_url": "abc", "reason": "é".repeat(1000) }), "not_found"),
        (
            "report_link",
            json!({ "short_url": "abc", "reason": "é".repeat(1001) }),
            "reason_too_long",
        ),
    ];
    for (tool, arguments, code) in cases {
        assert_eq!(rig.refusal(tool, arguments.clone()).await, code, "{tool} {arguments}");
    }
    assert_eq!(rig.refusals_counted("missing_url"), "2");
    assert_eq!(rig.call("delete_link", json!({})).await.body()["error"]["code"], -32602);
}

#[tokio::test(flavor = "multi_thread")]
async fn without_postgres_the_cause_stays_out_of_the_reply() {
    let db = TestDatabase::postgres();
    let proxy = Proxy::to(db.port().unwrap());
    let rig = Rig::on(db.clone(), &proxy.reroute(db.url()), |builder| builder).await;
    let keyed = rig.with_new_key("shop").await;
    proxy.cut();

    let reply = rig.call("lookup_link", json!({ "code": "abc" })).await.into_body();
    assert_eq!(
        reply["result"]["content"][0]["text"],
        "internal: Something went wrong on our side."
    );
    let reply = keyed.rpc("tools/list", json!({})).await;
    assert_eq!(refused(&reply), (500, "internal"));
    assert!(reply.extensions().get::<Cause>().is_some());
}
