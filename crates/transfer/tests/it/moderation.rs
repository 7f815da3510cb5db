//! Waves, chains, suspensions, wider blocks and erased links in an export.

use shorthop_domain::RuleKind;
use shorthop_service::{Caller, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::Format;

use crate::instance::{Instance, counts};

on_each_database!(all_of_it_comes_back_and_still_works);

const RECORDS: [&str; 10] = [
    r#"{"account":{"name":"abuser","tier":"free","key_digest":null,"created_at":"2030-01-01T00:00:00Z","period_start":"1970-01-01","period_links":0,"suspended_at":"2030-01-02T00:00:00Z"}}"#,
    r#"{"rule":{"kind":"block","subject":"https://sites.example/view/evil","created_at":"2030-01-01T00:00:00Z","prefix":true}}"#,
    r#"{"rule":{"kind":"block_anonymous","subject":"top","created_at":"2030-01-01T00:00:00Z"}}"#,
    r#"{"wave":{"domain":"prize.example","state":"held","links":1,"began_at":"2030-01-01T00:00:00Z","last_at":"2030-01-01T00:00:00Z","changed_at":"2030-01-01T00:00:01Z"}}"#,
    r#"{"link":{"code":"relay","url":"https://example.net/","created_at":"2030-01-01T00:00:00Z","reusable":false,"clicks":0,"bots":0,"hosts":["end.example"]}}"#,
    r#"{"link":{"code":"spam","url":"https://prize.example/","created_at":"2030-01-01T00:00:00Z","reusable":true,"clicks":0,"bots":0}}"#,
    r#"{"hold":{"cause":"wave","subject":"prize.example","refuses":null,"created_at":"2030-01-01T00:00:01Z"}}"#,
    r#"{"link":{"code":"gone","url":"about:blank","created_at":"2030-01-01T00:00:00Z","reusable":false,"clicks":3,"bots":0}}"#,
    r#"{"hold":{"cause":"erasure","subject":"","refuses":null,"created_at":"2030-01-03T00:00:00Z"}}"#,
    r#"{"event":{"action":"held","cause":"erasure","detail":"","created_at":"2030-01-03T00:00:00Z","actor":"operator"}}"#,
];

fn export_of(records: &[&str]) -> String {
    let links = records.iter().filter(|line| line.starts_with(r#"{"link""#)).count();
    let end = format!(r#"{{"end":{{"links":{links},"records":{}}}}}"#, records.len());
    [&[r#"{"format":"shorthop","version":2}"#], records, &[&end, ""]].concat().join("\n")
}

async fn all_of_it_comes_back_and_still_works(db: TestDatabase) {
    let (it, export) = (Instance::on(db).await, export_of(&RECORDS));
    for (good, bad) in [("end.example", "end example"), (r#"n":"prize"#, r#"n":"\u0000prize"#)] {
        let refused = it.importer().run(it.file(export.replace(good, bad))).await.unwrap_err();
        assert!(refused.to_string().contains("host"), "{refused}");
    }
    assert_eq!(counts(&it.import(&export).await), [3, 0, 0]);
    assert_eq!(counts(&it.import(&export).await), [0, 3, 0]);
    assert_eq!(it.export(Format::JsonLines).await, export);

    let (visitor, caller) = (Caller::anonymous([192, 0, 2, 1].into()), Caller::operator());
    for url in ["sites.example/view/evil/2", "example.top", "prize.example/more"] {
        let refused = it.shortener.shorten(&visitor, NewLink::to(url)).await.unwrap_err();
        assert_eq!(refused.code().as_str(), "unsafe_destination", "{url}");
    }
    let operator = it.shortener.operator(&caller).unwrap();
    assert_eq!(operator.set_waves_held(&["prize.example"], false).await.unwrap()[0].links, 1);
    assert_eq!(operator.add_rule(RuleKind::Block, "end.example").await.unwrap().disabled, 1);
    assert!(operator.account_summary("abuser").await.unwrap().suspended);

    let older = export_of(&[&RECORDS[7].replace("about:blank", "https://example.com/someone")]);
    assert_eq!(counts(&it.import(older).await), [0, 0, 1]);
    assert!(it.link("gone").await.unwrap().is_erased());
}

#[tokio::test]
async fn each_alone_makes_it_version_2() {
    for record in &RECORDS[..5] {
        let it = Instance::on(TestDatabase::sqlite()).await;
        it.import(export_of(&[record])).await;
        assert_eq!(it.export(Format::JsonLines).await, export_of(&[record]));
    }
}
