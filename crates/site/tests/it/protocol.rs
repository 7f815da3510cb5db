//! Methods, headers, sizes, and what the server is told about each response.

use shorthop_domain::Tier;
use shorthop_http::{Cause, MAX_BODY_BYTES, Route};
use shorthop_testkit::TestDatabase;

use crate::app::{App, SITE};

const PAGES: [&str; 8] =
    ["/", "/bulk", "/expand", "/report", "/docs", "/privacy", "/login", "/docs/"];

#[tokio::test(flavor = "multi_thread")]
async fn every_page_is_strict_uncached_and_answers_head() {
    let visitor = App::new().await.stranger();
    for path in PAGES {
        let (page, head) =
            (visitor.get(path).await, visitor.send("HEAD", path, String::new()).await);
        let policy = page.is(200).lacks(" style=").header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!((page.header("cache-control"), page.header("set-cookie")), ("no-store", ""));
        assert_eq!(head.is(200).header("content-length"), page.response.body().len().to_string());
        assert_eq!(head.response.body(), "");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_method_is_told_the_right_ones() {
    let visitor = App::new().await.stranger();
    for (method, path, allow) in [
        ("PUT", "/", "GET, HEAD, POST"),
        ("POST", "/docs", "GET, HEAD"),
        ("GET", "/logout", "POST"),
    ] {
        assert_eq!(visitor.send(method, path, String::new()).await.is(405).header("allow"), allow);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn unknown_paths_share_one_page_and_one_label() {
    let visitor = App::new().await.stranger();
    for (method, path) in
        [("GET", "/promo"), ("DELETE", "/docs/1"), ("GET", "//docs"), ("GET", "/-/")]
    {
        let reply = visitor.send(method, path, String::new()).await;
        reply.is(404).has("Page not found");
        assert_eq!(reply.response.extensions().get(), Some(&Route("site_not_found")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_home_page_is_under_fifty_kilobytes_with_all_that_it_loads() {
    let visitor = App::new().await.stranger();
    let home = visitor.get("/").await;
    let mut assets = home.values_after("\"/-/assets/");
    assets.sort_unstable();
    assets.dedup();
    assert_eq!(assets.len(), 3);
    let mut bytes = home.response.body().len();
    for name in assets {
        let asset = visitor.get(&format!("/-/assets/{name}")).await;
        assert!(asset.is(200).header("cache-control").ends_with("immutable"));
        bytes += asset.response.body().len();
    }
    assert!(bytes < 50_000, "{bytes}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_has_the_limit_of_any_body() {
    let app = App::new().await;
    let form =
        |bytes| "url=example.com".chars().chain(std::iter::repeat('&')).take(bytes).collect();
    app.stranger().send("POST", "/", form(MAX_BODY_BYTES)).await.is(303);
    app.stranger().send("POST", "/", form(MAX_BODY_BYTES + 1)).await.is(413).has("64 KB");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_rule_for_robots_covers_a_code() {
    let robots = App::new().await.stranger().get("/robots.txt").await;
    for rule in robots.is(200).has("/admin/").html().lines().skip(1) {
        let path = rule.strip_prefix("Disallow: /").unwrap().strip_suffix(['$', '/', '?']).unwrap();
        assert!(shorthop_domain::Code::parse(path).unwrap().is_reserved(), "{rule}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_site_under_a_path_keeps_its_links_there() {
    let app = App::at("https://example.org/tools/", TestDatabase::sqlite(), |it| it).await;
    let admin = app.signed_in("operator", Tier::Admin).await;
    let made = admin.post("/", &[("url", "example.com"), ("alias", "promo")]).await;
    assert!(made.is(303).header("location").starts_with("/tools/?done="));
    for path in PAGES.into_iter().chain(["/links", "/links/promo", "/admin/links/promo"]) {
        let page = admin.get(path).await;
        let outside = page.values_after("=\"/").into_iter().find(|it| !it.starts_with("tools/"));
        assert_eq!(outside, None, "{path}");
    }
    app.stranger().get("/links").await.leads_to("/tools/login?next=/links");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_postgres_failure_is_logged_but_not_shown_and_signs_nobody_out() {
    let database = TestDatabase::postgres();
    let app = App::at(SITE, database.clone(), |it| it).await;
    let owner = app.signed_in("owner", Tier::Free).await;
    database.sql("ALTER TABLE accounts RENAME TO mislaid");
    let failed = owner.get("/links").await;
    let Cause(cause) = failed.is(500).lacks("accounts").response.extensions().get().unwrap();
    assert!(cause.contains("accounts"), "{cause}");
    assert_eq!(owner.get("/privacy").await.is(200).header("set-cookie"), "");
}

#[tokio::test]
async fn a_form_that_is_not_utf_8_is_refused_rather_than_stored_damaged() {
    let app = App::new().await;
    let send = async |url| app.visitor().send("POST", "/", format!("alias=cafe&url={url}")).await;
    send("example.com/caf%E9").await.is(400).has("not sent as UTF-8");
    assert!(!app.is_active("cafe").await);
    send("example.com/caf%C3%A9%EF%BF%BD").await;
    assert!(app.is_active("cafe").await);
}
