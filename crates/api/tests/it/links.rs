//! Creating, looking up and expanding links.

use serde_json::{Value, json};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::client::Client;

on_each_database!(
    a_link_is_the_same_when_made_repeated_and_looked_up,
    each_refusal_names_its_cause_and_its_field,
    a_bulk_reply_has_a_slot_for_each_item,
    both_prefixes_and_a_whole_ipv6_subnet_share_one_allowance,
    an_expansion_has_no_field_that_does_not_apply,
);

async fn a_link_is_the_same_when_made_repeated_and_looked_up(db: TestDatabase) {
    let client = Client::new(&db).await.with("host", "elsewhere.example");
    let wanted = json!({ "url": "Example.com/tür", "alias": "Door", "expires_at": 7, "extra": [] });
    let link = json!({
        "id": "lnk_Door",
        "code": "Door",
        "short_url": "https://go.example.org/Door",
        "url": "https://example.com/t%C3%BCr",
        "qr_url": "https://go.example.org/Door/qr",
        "preview_url": "https://go.example.org/Door+",
        "clicks": 0,
        "created_at": "2030-03-17T17:46:40Z",
    });
    let replies = [
        (client.shorten(wanted.clone()).await, 201, "https://go.example.org/Door", [20, 19, 60]),
        (client.shorten(wanted).await, 200, "", [20, 19, 60]),
        (client.get("/v1/links/dO%4Fr").await, 200, "", [600, 599, 60]),
    ];
    for (reply, status, location, allowance) in replies {
        assert_eq!((reply.status, &reply.body), (status, &link));
        assert_eq!((reply.header("location"), reply.allowance()), (location, allowance));
        assert_eq!(reply.header("content-type"), "application/json; charset=utf-8");
        assert_eq!(reply.header("cache-control"), "no-store");
    }
    for code in ["window", "%00", "%c3", "Door+", &"x".repeat(65)] {
        assert_eq!(client.get(&format!("/v1/links/{code}")).await.summary(), "404 not_found");
    }
}

async fn each_refusal_names_its_cause_and_its_field(db: TestDatabase) {
    let client = Client::new(&db).await;
    client.link("taken").await;
    let of_length = |length: usize| json!(format!("example.com/{}", "ß".repeat(length - 12)));
    let (url, none) = (|| json!("example.org"), || Value::Null);
    let cases = [
        (of_length(4096), none(), "201"),
        (of_length(4097), none(), "422 url_too_long url"),
        (none(), none(), "400 missing_url url"),
        (json!(" \u{200b}"), none(), "400 missing_url url"),
        (json!(["example.org"]), none(), "422 invalid_url url"),
        (json!("example.org/\u{0}"), none(), "422 invalid_url url"),
        (json!("go.example.org/taken"), none(), "422 already_short url"),
        (url(), json!(""), "201"),
        (url(), json!(true), "422 invalid_alias alias"),
        (url(), json!("no"), "422 invalid_alias alias"),
        (url(), json!("QR"), "409 alias_taken alias"),
        (url(), json!("TAKEN"), "409 alias_taken alias"),
    ];
    for (url, alias, expected) in cases {
        let reply = client.shorten(json!({ "url": url, "alias": alias })).await;
        assert_eq!(reply.summary(), expected, "{reply:?}");
        assert_eq!(reply.allowance()[0], 20);
    }
}

async fn a_bulk_reply_has_a_slot_for_each_item(db: TestDatabase) {
    let client = Client::new(&db).await;
    let bulk = async |urls| client.post("/v1/links/bulk", json!({ "urls": urls })).await;
    for urls in [json!(null), json!([]), json!("example.com"), json!({ "0": "example.com" })] {
        assert_eq!(bulk(urls).await.summary(), "400 missing_urls urls");
    }
    assert_eq!(bulk(json!(vec!["example.com"; 101])).await.summary(), "422 too_many_urls urls");

    let reply =
        bulk(json!(["example.com", " file:x ", "EXAMPLE.com/", { "a": 1 }, null, ""])).await;
    assert_eq!((reply.status, reply.allowance()), (200, [20, 0, 60]));
    let slots = reply.body["links"].as_array().unwrap().iter();
    let slots =
        slots.map(|it| json!([it["url"], it.get("created").unwrap_or(&it["error"]["code"])]));
    let expected = json!([
        ["https://example.com/", true],
        [" file:x ", "invalid_url"],
        ["https://example.com/", false],
        ["{\"a\":1}", "invalid_url"],
        ["null", "invalid_url"],
        ["", "missing_url"],
    ]);
    assert_eq!(Value::from_iter(slots), expected);
}

async fn both_prefixes_and_a_whole_ipv6_subnet_share_one_allowance(db: TestDatabase) {
    let client = Client::new(&db).await;
    client.at("2001:db8:0:1::1").post("/v1/links/bulk", json!({ "urls": ["example.com"] })).await;

    let wanted = || json!({ "url": "example.org" });
    let refused = client.at("2001:db8:0:1:ffff::2").post("/api/v1/links", wanted()).await;
    assert_eq!(refused.summary(), "429 rate_limited");
    assert_eq!((refused.header("retry-after"), refused.allowance()), ("60", [20, 0, 60]));
    assert_eq!(client.at("2001:db8:0:2::1").shorten(wanted()).await.status, 201);
}

async fn an_expansion_has_no_field_that_does_not_apply(db: TestDatabase) {
    let client = Client::new(&db).await;
    let reply = client.get("/v1/expand?url=go.example.org%2Fabsent").await;
    let url = "https://go.example.org/absent";
    let chain = json!({
        "url": url,
        "final_url": url,
        "hops": [{ "url": url, "status": 404 }],
        "redirects": 0,
        "reached": false,
        "flagged": false,
    });
    assert_eq!((reply.allowance(), reply.body), ([30, 29, 60], chain));
    assert_eq!(client.get("/v1/expand").await.summary(), "422 invalid_url url");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failure_in_postgres_is_explained_to_nobody_and_costs_nothing() {
    let db = TestDatabase::postgres();
    let client = Client::new(&db).await;
    db.sql("ALTER TABLE links RENAME TO hidden");
    let reply = client.shorten(json!({ "url": "example.com" })).await;
    assert_eq!((reply.summary().as_str(), reply.allowance()), ("500 internal", [20, 20, 60]));
    assert!(!reply.body.to_string().contains("links"), "{reply:?}");
    assert_eq!(client.get("/v1/health").await.status, 200);
}
