//! Data in schema 2, click records 2 and export 2 opens whole: domains, options, labels, teams,
//! moderation and webhooks.

use serde_json::{Value, json};
use shorthop_testkit::{Process, Settings, TestDatabase, on_each_database};

use super::{text_of, with_export, with_postgres_dump, with_sqlite_file};
use crate::cli::{run, run_json};
use crate::teams::{serve_site, sign_in, with_key};

on_each_database!(the_export_of_format_2_restores);

#[test]
fn the_sqlite_file_of_schema_2_opens() {
    let settings = with_sqlite_file("2/shorthop.sqlite");
    assert_delivery_waits(&settings);
    assert!(run(&settings, "signups list").contains("club@example.org"));
    assert_whole(&settings);
}

#[test]
fn the_postgres_dump_of_schema_2_opens() {
    let db = TestDatabase::postgres();
    let settings = with_postgres_dump(&db, "2/postgres.sql");
    assert_delivery_waits(&settings);
    assert_whole(&settings);
}

async fn the_export_of_format_2_restores(db: TestDatabase) {
    assert_whole(&with_export(&db, "2/export.jsonl"));
}

fn assert_delivery_waits(settings: &Settings) {
    let webhooks = run_json(settings, "webhooks list --account shop");
    let id = webhooks[0]["id"].as_str().unwrap();
    let latest = &run_json(settings, &format!("webhooks deliveries {id} --account shop"))[0];
    assert_eq!([&latest["event"], &latest["state"]], ["link.updated", "waiting"], "{latest}");
}

fn assert_whole(settings: &Settings) {
    assert_eq!(run(settings, "export"), text_of("2/export.jsonl"));

    // The detail of the clicks would otherwise age out one day.
    let server = serve_site(&settings.clone().set("stats-days", "1000000"));
    assert_statistics(&server);
    assert_visits(&server);
    assert_moderation(&server);

    assert!(sign_in(&server, "owner@example.org").is_ok());
    let mut reader = with_key(&server, &text_of("2/reader-key.txt"));
    let tagged = reader.get("/v1/account/links?tag=spring").json();
    assert_eq!(tagged["links"][0]["title"], "Käse");
    assert_eq!(reader.post("/v1/links", &json!({ "url": "example.com" })).status, 403);
}

/// In the databases, four of the clicks were in records that had not been folded.
fn assert_statistics(server: &Process) {
    let mut owner = with_key(server, &text_of("2/key.txt"));
    let counts = |pairs: &[(&str, u32)]| -> Value {
        pairs.iter().map(|(key, clicks)| json!({ "key": key, "clicks": clicks })).collect()
    };
    let link = owner.get("/v1/account/links/get-app/stats").json();
    assert_eq!(link["browsers"], counts(&[("firefox", 3), ("safari", 2)]));
    assert_eq!(
        link["destinations"],
        counts(&[("https://example.com/app", 3), ("https://apps.example.com/ios", 2)])
    );
    let account = owner.get("/v1/account/stats?from=2026-12-31").json();
    assert_eq!(account["systems"], counts(&[("linux", 4), ("ios", 3)]));
    assert_eq!(account["countries"], counts(&[("NZ", 7)]));
}

fn assert_visits(server: &Process) {
    let mut branded = server.client().with_header("Host", "go.shop.example");
    for (path, url) in [
        ("/2027/Spring.pdf", "https://example.com/catalogue"),
        ("/Ab3dE", "https://example.com/upper"),
        ("/ab3de", "https://example.com/lower"),
        ("/", "https://shop.example/"),
        ("/unknown", "https://shop.example/search"),
    ] {
        assert_eq!(branded.get(path).header("location"), Some(url), "{path}");
    }
    // One click is left of the cap.
    let mut visitor = server.client().like_a_browser();
    for url in ["https://example.com/app?from=poster", "https://example.com/ended?from=poster"] {
        assert_eq!(visitor.get("/get-app?from=poster").header("location"), Some(url));
    }
    assert_eq!(visitor.get("/later").status, 404);
}

fn assert_moderation(server: &Process) {
    let mut client = server.client();
    for code in ["paused", "erased", "prefixed"] {
        assert_eq!(client.get(&format!("/{code}")).status, 410, "{code}");
    }
    for url in ["prize.example/new", "sites.example.net/view/evil/2", "keyed.example.net"] {
        assert_eq!(client.post("/v1/links", &json!({ "url": url })).status, 422, "{url}");
    }
    let released = server.cli(&["waves", "release", "prize.example"]);
    assert_eq!(released.trim(), "Released prize.example, with 100 links.");
}
