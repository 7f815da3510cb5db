//! Data stored by the first release opens whole: one instance as an SQLite file, a PostgreSQL dump
//! and an export.

use serde_json::{Value, json};
use shorthop_testkit::{Process, Settings, TestDatabase, on_each_database};

use super::{text_of, with_export, with_postgres_dump, with_sqlite_file};

on_each_database!(the_export_of_format_1_restores);

#[test]
fn the_sqlite_file_of_schema_1_opens() {
    let settings = with_sqlite_file("1/shorthop.sqlite");
    assert_feed(&settings);
    assert_whole(settings);
}

#[test]
fn the_postgres_dump_of_schema_1_opens() {
    let db = TestDatabase::postgres();
    let settings = with_postgres_dump(&db, "1/postgres.sql");
    assert_feed(&settings);
    assert_whole(settings);
}

async fn the_export_of_format_1_restores(db: TestDatabase) {
    assert_whole(with_export(&db, "1/export.jsonl"));
}

fn assert_feed(settings: &Settings) {
    let mut create = settings.command("shorthop");
    let refused = create.args(["links", "create", "listed.example.net"]).output().unwrap();
    let said = String::from_utf8_lossy(&refused.stderr);
    assert!(said.contains("blocklist"), "the stored feed was not loaded: {said}");
}

fn assert_whole(settings: Settings) {
    assert_eq!(settings.cli(&["export"]), text_of("1/export.jsonl"));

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
    let key = text_of("1/key.txt");
    let mut owner = server.client().with_header("Authorization", &format!("Bearer {}", key.trim()));
    let link = &owner.get("/v1/account/links").json()["links"][0];
    let fields = ["code", "url", "expires_at"].map(|field| link[field].as_str().unwrap());
    assert_eq!(fields, ["Sale", "https://example.com/k%C3%A4se", "2999-01-01T00:00:00Z"]);

    let busiest = owner.get("/v1/account/links?sort=clicks&q=K%C3%84SE").json();
    assert_eq!(busiest["links"][0]["code"], "Sale");

    // In the databases, five of the clicks were a record that had not been folded.
    let stats = owner.get("/v1/account/links/sale/stats").json();
    assert_eq!((&stats["clicks"], &stats["bots"]), (&json!(6), &json!(1)));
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
    for list in ["systems", "browsers", "destinations"] {
        assert_eq!(stats[list], json!([{ "key": "unknown", "clicks": 6 }]));
    }

    for (range, clicks) in [("", 6), ("?from=2026-12-25", 1)] {
        let report = owner.get(&format!("/v1/account/stats{range}")).json();
        assert_eq!(report["referrers"][0], json!({ "key": "news.example.org", "clicks": 1 }));
        assert_eq!(report["systems"], json!([{ "key": "unknown", "clicks": clicks }]));
        assert_eq!(report["links"], json!([{ "key": link["short_url"], "clicks": clicks }]));
    }
}
