//! A link's options and the account's report, as clients send and read them.

use serde_json::{Value, json};
use shorthop_domain::Tier;
use shorthop_service::Caller;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::client::Client;

on_each_database!(options_are_set_kept_and_cleared_and_only_their_owner_sees_them);

const FIELDS: [&str; 5] = ["forward_query", "starts_at", "max_clicks", "fallback_url", "routes"];

async fn team(client: &Client) -> Client {
    let caller = Caller::operator();
    let key = client.shortener.operator(&caller).unwrap().create_account("team", Tier::Team).await;
    client.with("x-api-key", key.unwrap().reveal())
}

fn options_of(link: &Value) -> Value {
    json!(FIELDS.map(|field| &link[field]))
}

async fn options_are_set_kept_and_cleared_and_only_their_owner_sees_them(db: TestDatabase) {
    let nobody = Client::new(&db).await;
    let owner = team(&nobody).await;
    let route = json!({ "url": "App.example", "systems": ["iOS", "ios"], "devices": [], "countries": [" ch"], "languages": ["PT_br"], "percent": 5.0 });
    let sent = json!({
        "url": "a.example", "forward_query": true, "starts_at": "2020-01-01 01:00+01:00",
        "max_clicks": 1_000_000_000, "fallback_url": "over.example", "routes": [route],
    });
    let route = json!({ "url": "https://app.example/", "systems": ["ios"], "countries": ["CH"], "languages": ["pt-BR"], "percent": 5 });
    let stored =
        json!([true, "2020-01-01T00:00:00Z", 1_000_000_000, "https://over.example/", [route]]);
    let made = owner.shorten(sent).await.body;
    assert_eq!(options_of(&made), stored);

    // What was given back asks for the same link, as does a form.
    let form = "url=a.example&forward_query=on&starts_at=2020-01-01&max_clicks=1000000000\
        &fallback_url=over.example&routes=app.example+systems=ios+countries=CH+languages=pt-BR+percent=5";
    for again in [owner.shorten(made.clone()).await, owner.send("POST", "/v1/links", form).await] {
        assert_eq!((again.status, &again.body), (200, &made));
    }
    assert_eq!(owner.shorten(json!({ "url": "a.example" })).await.status, 201);
    let code = made["code"].as_str().unwrap();
    let public = nobody.get(&format!("/v1/links/{code}")).await.body;
    assert_eq!(FIELDS.map(|field| public.get(field)), [None; 5]);

    let nulls = Value::from_iter(FIELDS.map(|field| (field, Value::Null)));
    for (change, expected) in [(json!({}), stored), (nulls, json!([false, null, null, null, []]))] {
        let edited =
            owner.send("PATCH", &format!("/v1/account/links/{code}"), change.to_string()).await;
        assert_eq!(options_of(&edited.body), expected);
    }
}

#[tokio::test]
async fn a_bad_option_names_its_field_and_without_a_key_is_not_read() {
    let db = TestDatabase::sqlite();
    let nobody = Client::new(&db).await;
    let owner = team(&nobody).await;
    let route = |field: &str, value: Value| json!([{ "url": "b.example", field: value }]);
    let routes = |count| json!(vec![json!({ "url": "b.example", "percent": 1 }); count]);
    let bad = "422 invalid_parameter";
    let cases = [
        ("forward_query", json!("yes"), bad),
        ("starts_at", json!("soon"), bad),
        ("starts_at", json!("9999-12-31T23:59:59Z"), bad),
        ("starts_at", json!("2040-01-01"), bad),
        ("max_clicks", json!(0), bad),
        ("max_clicks", json!(1.5), bad),
        ("max_clicks", json!("5"), bad),
        ("max_clicks", json!(1_000_000_001), bad),
        ("fallback_url", json!(5), "422 invalid_url"),
        ("fallback_url", json!("http://10.0.0.1/"), "422 invalid_url"),
        ("fallback_url", json!("go.example.org/abcde"), "422 already_short"),
        ("routes", json!({ "url": "b.example" }), bad),
        ("routes", json!(["b.example"]), bad),
        ("routes", json!([{}]), "400 missing_url"),
        ("routes", route("url", json!("javascript:alert(1)")), "422 invalid_url"),
        (
            "routes",
            route("url", json!(format!("b.example/{}", "x".repeat(4096)))),
            "422 url_too_long",
        ),
        ("routes", route("system", json!(["ios"])), bad),
        ("routes", route("systems", json!("ios")), bad),
        ("routes", route("devices", json!(["bot"])), bad),
        ("routes", route("percent", json!(0)), bad),
        ("routes", route("percent", json!(101)), bad),
        (
            "routes",
            json!([{ "url": "b.example", "percent": 60 }, { "url": "c.example", "percent": 41 }]),
            bad,
        ),
        ("routes", routes(21), bad),
    ];
    for (number, (field, value, expected)) in cases.into_iter().enumerate() {
        let body = json!({ "url": format!("example.com/{number}"), "expires_at": "2040-01-01", field: value });
        assert_eq!(
            owner.shorten(body.clone()).await.summary(),
            format!("{expected} {field}"),
            "{body}"
        );
        assert_eq!(nobody.at(&format!("192.0.2.{number}")).shorten(body).await.summary(), "201");
    }
    assert_eq!(
        owner.shorten(json!({ "url": "a.example", "routes": routes(20) })).await.status,
        201
    );
}

#[tokio::test]
async fn a_free_key_may_keep_or_clear_routes_and_a_cap_but_not_set_them() {
    let db = TestDatabase::sqlite();
    let nobody = Client::new(&db).await;
    let (free, route) = (nobody.with_new_key("free").await, |url| json!([{ "url": url }]));
    let given = json!({ "url": "a.example", "alias": "given", "max_clicks": 5, "routes": route("b.example") });
    assert_eq!(free.shorten(given.clone()).await.summary(), "403 forbidden routes");
    team(&nobody).await.shorten(given.clone()).await;
    let caller = Caller::operator();
    nobody.shortener.operator(&caller).unwrap().transfer(&["given".into()], "free").await.unwrap();
    for (change, expected) in [
        (given, "200"),
        (json!({ "routes": route("c.example") }), "403 forbidden routes"),
        (json!({ "max_clicks": 6 }), "403 forbidden max_clicks"),
        (
            json!({ "routes": [], "max_clicks": null, "forward_query": true, "fallback_url": "c.example" }),
            "200",
        ),
        (json!({ "max_clicks": 5 }), "403 forbidden max_clicks"),
    ] {
        let reply = free.send("PATCH", "/v1/account/links/given", change.to_string()).await;
        assert_eq!(reply.summary(), expected, "{change}");
    }
}

#[tokio::test]
async fn in_another_server_a_long_report_comes_whole() {
    let db = TestDatabase::sqlite();
    let nobody = Client::new(&db).await;
    let (owner, caller) = (nobody.with_new_key("shop").await, Caller::operator());
    let acting = nobody.shortener.operator(&caller).unwrap().acting_for("shop").await.unwrap();
    for hundred in 0..11 {
        let urls = Vec::from_iter((0..100).map(|number| format!("example.com/{hundred}/{number}")));
        nobody.shortener.shorten_all(&acting, &urls).await.unwrap();
    }
    let reply = owner.get("/v1/account/report").await;
    assert_eq!(reply.header("content-type"), "text/csv; charset=utf-8");
    let lines = Vec::from_iter(reply.body.as_str().unwrap().split_terminator("\r\n"));
    assert_eq!(
        (lines[0], lines.len()),
        ("\u{feff}short_url,url,title,tags,created_at,clicks", 1101)
    );
    for path in ["/v1/account/report", "/v1/account/stats"] {
        assert_eq!(nobody.get(path).await.summary(), "401 invalid_key");
        let backwards = format!("{path}?from=2030-02-01&to=2030-01-01");
        assert_eq!(owner.get(&backwards).await.summary(), "422 invalid_parameter to");
    }
}
