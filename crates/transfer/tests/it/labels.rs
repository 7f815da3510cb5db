//! Labels and actors in an export, and the version that says they are there.

use shorthop_domain::Tier;
use shorthop_service::{Caller, LinkSearch, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::Format;

use crate::instance::{Instance, counts};

on_each_database!(labels_and_actors_come_back_whole, anything_new_makes_it_version_2);

const EXPORT: &str = r#"{"format":"shorthop","version":2}
{"account":{"name":"shop","tier":"team","key_digest":null,"created_at":"2030-01-01T00:00:00Z","period_start":"1970-01-01","period_links":0}}
{"link":{"code":"menu","url":"https://example.net/","created_at":"2030-01-01T00:00:00Z","account":"shop","reusable":false,"clicks":9,"bots":0,"labels":{"title":"=Men\u00fc\n\u001b","tags":["z","a, b"]}}}
{"event":{"action":"transferred","cause":"operator","detail":"to shop","created_at":"2030-01-02T00:00:00Z","actor":"admin:night"}}
{"link":{"code":"more","url":"https://example.net/","created_at":"2030-01-01T00:00:00Z","account":"shop","reusable":false,"clicks":1,"bots":0,"labels":{"tags":["z"]}}}
{"link":{"code":"free","url":"https://example.net/","created_at":"2030-01-01T00:00:00Z","reusable":false,"clicks":0,"bots":0,"labels":{"tags":["Z"]}}}
{"end":{"links":3,"records":5}}
"#;

async fn labels_and_actors_come_back_whole(db: TestDatabase) {
    let it = Instance::on(db).await;
    for (good, bad, cause) in [
        (r#"["z"]"#, r#"[" "]"#, "A tag has 1 to 50"),
        (r#"\u001b"#, r#"\u0000"#, "NUL"),
        (r#""labels":{"tags":["Z"]}"#, r#""options":{"unheard_of":1}"#, "unheard_of"),
        ("admin:night", "someone", "someone"),
    ] {
        let refused = it.importer().run(it.file(EXPORT.replace(good, bad))).await.unwrap_err();
        assert!(refused.to_string().contains(cause), "{refused}");
    }
    assert_eq!(counts(&it.import(EXPORT).await), [3, 0, 0]);
    assert_eq!(counts(&it.import(EXPORT).await), [0, 3, 0]);
    assert_eq!(it.export(Format::JsonLines).await, EXPORT);

    let (caller, mut search) = (Caller::operator(), LinkSearch::default());
    [search.account, search.tag, search.sort] = ["shop", "Z", "clicks"].map(Into::into);
    let found = it.shortener.operator(&caller).unwrap().links(&search).await.unwrap().links;
    assert_eq!(Vec::from_iter(found.iter().map(|link| &link.code)), ["menu", "more"]);

    let csv = it.export(Format::Csv).await;
    let rows: Vec<_> = csv.lines().collect();
    assert_eq!(rows[0], "code,short_url,url,created_at,clicks,state,title,tags");
    assert!(rows[1].ends_with(r#",9,active,'=Menü  ,"z, ""a, b""""#), "{csv}");
}

async fn anything_new_makes_it_version_2(db: TestDatabase) {
    let (it, caller) = (Instance::on(db).await, Caller::operator());
    let operator = it.shortener.operator(&caller).unwrap();
    let version = async || {
        let export = it.export(Format::JsonLines).await;
        export.lines().next().unwrap().replace(|c: char| !c.is_ascii_digit(), "")
    };
    operator.create_account("shop", Tier::Free).await.unwrap();
    let plain = NewLink::to("example.net").alias("plain").expires_at("2040-01-01");
    it.shortener.shorten(&caller, plain).await.unwrap();
    assert_eq!(version().await, "1");

    it.shortener.shorten(&caller, NewLink::to("example.net/1").tags(["a"])).await.unwrap();
    assert_eq!(version().await, "2");
    it.shortener.remove_tag(&caller, "a").await.unwrap();
    assert_eq!(version().await, "1");
    operator.disable("plain").await.unwrap();
    assert_eq!(version().await, "2");

    let other = Instance::on(TestDatabase::sqlite()).await;
    other.shortener.shorten(&caller, NewLink::to("example.net").title("A")).await.unwrap();
    assert!(other.export(Format::JsonLines).await.starts_with(EXPORT.lines().next().unwrap()));
}
