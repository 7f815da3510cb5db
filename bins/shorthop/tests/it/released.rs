//! Data stored by a released version opens whole in this one.
//!
//! Each folder under `tests/released` has one instance as an SQLite file and as an export, made by
//! the version that introduced that format. Add a folder for a new format; never change one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use shorthop_testkit::{Process, Settings, TestDatabase, eventually, on_each_database};

on_each_database!(the_export_of_format_1_restores);

#[test]
fn the_database_of_schema_1_opens() {
    let settings = Settings::new();
    fs::copy(released("shorthop.sqlite"), settings.folder().join("shorthop.db")).unwrap();
    let refused =
        settings.command("shorthop").args(["links", "create", "listed.example.net"]).output();
    assert!(!refused.unwrap().status.success(), "the stored feed was not loaded");
    assert_whole(settings);
}

async fn the_export_of_format_1_restores(db: TestDatabase) {
    let settings = Settings::new().set("database-url", db.url());
    settings.cli(&["import", released("export.jsonl").to_str().unwrap()]);
    assert_whole(settings);
}

fn released(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/1").join(file)
}

fn assert_whole(settings: Settings) {
    // The detail of the clicks would otherwise age out one day.
    let server = Process::start("shorthop", &settings.set("stats-days", "1000000"));
    assert_links(&server);
    assert_account(&server);

    let list =
        |what| serde_json::from_str::<Value>(&server.cli(&[what, "list", "--json"])).unwrap();
    assert_eq!(list("block")[0]["subject"], "blocked.example.net");
    assert_eq!(list("allow")[0]["subject"], "allowed.example.net");
    assert_eq!(list("reports")[0]["reports"][0]["reason"], "before\0after é");
    assert_eq!(list("keys")[1]["revoked"], true);
    let since = server.client().get("/v1/status").json()["monitoring_since"].to_string();
    assert!(since.starts_with("\"2026-12-25T"), "{since}");
}

fn assert_links(server: &Process) {
    let mut client = server.client();
    let imported = client.get("/v1/links/7").json();
    assert_eq!(
        (&imported["clicks"], &imported["created_at"]),
        (&json!(1500), &json!("2019-05-04T13:14:15Z"))
    );
    assert_eq!(client.get("/allowed").header("location"), Some("https://allowed.example.net/"));

    for (code, cause) in
        [("listed", "feed"), ("blocked", "block"), ("scam", "operator"), ("gone", "owner")]
    {
        let shown: Value =
            serde_json::from_str(&server.cli(&["links", "show", code, "--json"])).unwrap();
        assert_eq!(
            (&shown["held_by"], &shown["history"][0]["cause"]),
            (&json!([cause]), &json!(cause))
        );
        assert_eq!(client.get(&format!("/{code}")).status, 410);
    }
    let mut shorten = |url| client.post("/v1/links", &json!({ "url": url })).status;
    assert_eq!(
        ["example.com/plain", "example.com/scam", "example.com/old"].map(&mut shorten),
        [200, 422, 201]
    );
}

fn assert_account(server: &Process) {
    let key = fs::read_to_string(released("key.txt")).unwrap();
    let mut owner = server.client().with_header("Authorization", &format!("Bearer {}", key.trim()));
    let link = &owner.get("/v1/account/links").json()["links"][0];
    let fields = ["code", "url", "expires_at"].map(|field| link[field].as_str().unwrap());
    assert_eq!(fields, ["Sale", "https://example.com/k%C3%A4se", "2999-01-01T00:00:00Z"]);

    // In the database, five of the clicks are a record that has not been folded.
    let mut stats = || owner.get("/v1/account/links/sale/stats").json();
    eventually("the folded record", || stats()["clicks"] == 6);
    let stats = stats();
    assert_eq!(stats["bots"], 1);
    for (list, key) in [
        ("days", "2026-12-25"),
        ("referrers", "news.example.org"),
        ("devices", "mobile"),
        ("countries", "NZ"),
    ] {
        assert_eq!(
            stats[list],
            json!([{ "key": key, "clicks": 1 }, { "key": "unknown", "clicks": 5 }])
        );
    }
}
