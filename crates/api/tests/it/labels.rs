//! Titles, tags and filters, as clients send them.

use serde_json::{Value, json};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::client::Client;

on_each_database!(null_clears_a_label_and_absence_keeps_it, a_tag_in_a_path_is_percent_encoded);

async fn null_clears_a_label_and_absence_keeps_it(db: TestDatabase) {
    let nobody = Client::new(&db).await;
    let owner = nobody.with_new_key("shop").await;
    owner
        .shorten(json!({ "url": "a.example", "alias": "sale", "title": "Sale", "tags": ["a, b"] }))
        .await;
    for (change, expected) in [
        (json!({}), json!(["Sale", ["a, b"]])),
        (json!({ "tags": null }), json!(["Sale", []])),
        (json!({ "title": null, "tags": ["c"] }), json!([null, ["c"]])),
    ] {
        let edited = owner.send("PATCH", "/v1/account/links/sale", change.to_string()).await.body;
        assert_eq!(json!([edited["title"], edited["tags"]]), expected);
        assert_eq!(owner.get("/v1/account/links/SALE").await.body, edited);
    }
    let public = nobody.get("/v1/links/sale").await.body;
    assert_eq!(["title", "tags", "owner"].map(|field| public.get(field)), [None; 3]);
}

async fn a_tag_in_a_path_is_percent_encoded(db: TestDatabase) {
    let owner = Client::new(&db).await.with_new_key("shop").await;
    owner.shorten(json!({ "url": "a.example", "tags": ["É/2 50%+"] })).await;
    let path = "/v1/account/tags/%C3%A9%2F2%2050%25+";
    assert_eq!(
        owner.send("PATCH", path, r#"{"name":5}"#).await.summary(),
        "422 invalid_parameter name"
    );
    let renamed = owner.send("PATCH", path, r#"{"name":"plain"}"#).await.body;
    assert_eq!(renamed, json!({ "name": "plain", "links": 1 }));
    assert_eq!(
        owner.get("/v1/account/tags").await.body,
        json!({ "tags": [renamed], "next_cursor": null })
    );
    for (path, expected) in [("%FF", "404 not_found"), ("PLAIN", "204"), ("plain", "404 not_found")]
    {
        let reply = owner.send("DELETE", &format!("/v1/account/tags/{path}"), "").await;
        assert_eq!(reply.summary(), expected);
    }
}

#[tokio::test]
async fn a_bad_label_names_its_field_and_without_a_key_is_not_read() {
    let db = TestDatabase::sqlite();
    let nobody = Client::new(&db).await;
    let owner = nobody.with_new_key("shop").await;
    let cases: [(&str, Value); 7] = [
        ("title", json!(5)),
        ("title", json!("x".repeat(201))),
        ("tags", json!("a,b")),
        ("tags", json!(["a", 1])),
        ("tags", json!([""])),
        ("tags", json!(["x".repeat(51)])),
        ("tags", (0..21).map(|number| number.to_string()).collect()),
    ];
    for (number, (field, value)) in cases.into_iter().enumerate() {
        let body = json!({ "url": format!("example.com/{number}"), field: value });
        let refused = owner.shorten(body.clone()).await.summary();
        assert_eq!(refused, format!("422 invalid_parameter {field}"));
        assert_eq!(nobody.shorten(body).await.summary(), "201");
    }
}

#[tokio::test]
async fn a_form_repeats_its_tags_or_separates_them_with_commas() {
    let db = TestDatabase::sqlite();
    let owner = Client::new(&db).await.with_new_key("shop").await;
    let made =
        owner.send("POST", "/v1/links", "url=a.example&tags=a,+b&title=Hi&tags=c&tags=").await;
    assert_eq!(json!([made.body["title"], made.body["tags"]]), json!(["Hi", ["a", "b", "c"]]));
}

#[tokio::test]
async fn filters_come_from_the_query() {
    let db = TestDatabase::sqlite();
    let owner = Client::new(&db).await.with_new_key("shop").await;
    owner.shorten(json!({ "url": "a.example", "tags": ["print"] })).await;
    for (query, count) in [
        ("tag=PRINT&state=active&sort=clicks&domain=Go.example.org.", 1),
        ("tag=&state=&sort=&domain=", 1),
        ("tag=web", 0),
        ("state=expired", 0),
    ] {
        let page = owner.get(&format!("/v1/account/links?{query}")).await.body;
        assert_eq!(page["links"].as_array().unwrap().len(), count, "{query}");
    }
    for query in
        ["state=gone", "sort=oldest", "domain=other.example", "tag=%00", "cursor=5&sort=clicks"]
    {
        let refused = owner.get(&format!("/v1/account/links?{query}")).await.summary();
        assert_eq!(refused, format!("422 invalid_parameter {}", query.split('=').next().unwrap()));
    }
}
