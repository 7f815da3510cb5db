//! Shorthop's own export, going back into a database.

use std::sync::Arc;

use shorthop_domain::{
    Agent, ApiKey, Cause, Code, Country, Day, Destination, Quota, Referrer, RuleKind, Tier,
};
use shorthop_storage::{
    Charge, ClickDetail, ClickKey, ClickRecord, Creation, Draft, Hold, LinkEdit, Outcome,
};
use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::{Error, Format, Problem};

use crate::instance::{Instance, counts, problems, utf16};

on_each_database!(
    the_format_does_not_change,
    a_restored_database_behaves_as_the_first,
    a_repeat_undoes_no_later_change,
    conflicts_are_reported_and_nothing_is_overwritten,
    a_cut_file_writes_nothing,
);

/// What [`lived_in`] exports, apart from its random codes.
const EXPORT: &str = include_str!("export.jsonl");

fn key(digit: &str) -> ApiKey {
    ApiKey::parse(&format!("shk_{}", digit.repeat(48))).unwrap()
}

/// An instance with something of every kind in it.
async fn lived_in(db: TestDatabase) -> Instance {
    let it = Instance::on(db).await;
    let (store, now) = (it.store(), it.store().now());
    let draft = |url| Draft::new(Destination::parse(url).unwrap(), false);
    store.create_account("zoë", Tier::Free, &key("1")).await.unwrap();
    store.create_account("former", Tier::Team, &key("2")).await.unwrap();
    store.set_key("former", None).await.unwrap();
    store.record_check(now, true).await.unwrap();

    let Outcome::Created(banned) = it.shorten("example.net/banned").await else { panic!() };
    it.shorten("example.net/plain").await;
    let mut aliased = draft("example.net/first");
    aliased.alias = Code::parse("Owned");
    let account = store.account_for(&key("1")).await.unwrap().map(Arc::new);
    let charge = Charge::PerNewLink(Quota::daily(10, now));
    store
        .create(Creation::new(vec![aliased, draft("example.net/own")], account, charge))
        .await
        .unwrap();
    let owned = it.link("owned").await.unwrap();
    let mut edit = LinkEdit::default();
    edit.destination = Destination::parse("example.net/second").ok();
    edit.expires_at = Some("2040-01-01T00:00:00.5Z".parse().ok());
    store.edit_link(owned.id, edit).await.unwrap();

    store.add_report(&banned, "nul \0 and 🦊").await.unwrap();
    let report = store.unchecked_reports(1).await.unwrap().remove(0);
    store.record_finding(&report, "listed".to_owned()).await.unwrap();
    store.dismiss_reports(store.open_reports(1).await.unwrap()[0].id).await.unwrap();
    store.add_report(&banned, "again").await.unwrap();
    let page = Destination::parse(&banned.url).ok();
    store.hold(Hold::new(banned.id, Cause::Operator, ""), page).await.unwrap();
    store.add_rule(RuleKind::Block, &"example.com/page".parse().unwrap()).await.unwrap();
    store.add_rule(RuleKind::Allow, &"fine.example".parse().unwrap()).await.unwrap();

    // These are appended and not folded.
    let (referrer, country) = (Referrer::parse(b"https://news.example/"), Country::parse(b"NZ"));
    let detail = Some(ClickDetail { day: Day::of(now), referrer, country });
    let clicks = [
        (ClickKey { link: owned.id, agent: Agent::Mobile, detail }, 3),
        (ClickKey { link: owned.id, agent: Agent::Bot, detail: None }, 2),
    ];
    store.append_clicks(ClickRecord::new(1, 1, &mut clicks.to_vec())).await.unwrap();
    it
}

async fn the_format_does_not_change(db: TestDatabase) {
    let it = lived_in(db).await;
    let mut export = it.export(Format::JsonLines).await;
    for link in it.store().list_links(None, "", None, 9).await.unwrap() {
        let name = link.url.rsplit('/').next().filter(|_| link.code != "Owned").unwrap_or("Owned");
        export =
            export.replace(&format!("\"code\":\"{}\"", link.code), &format!("\"code\":\"{name}\""));
    }
    assert_eq!(export, EXPORT);
}

async fn a_restored_database_behaves_as_the_first(db: TestDatabase) {
    let it = Instance::at("2030-06-15T13:00:00Z", db).await;
    let (store, before) = (it.store(), it.store().safety_version().await.unwrap());
    let from_a_windows_shell = format!("\u{feff}{}", EXPORT.replace('\n', "\r\n"));
    assert_eq!(counts(&it.import(utf16(&from_a_windows_shell, u16::to_le_bytes)).await), [4, 0, 0]);
    assert_eq!(it.export(Format::JsonLines).await, EXPORT);
    assert_ne!(store.safety_version().await.unwrap(), before);

    assert_eq!(
        it.shorten("example.net/plain").await,
        Outcome::Existing(it.link("plain").await.unwrap())
    );
    assert_eq!(it.shorten("example.net/banned").await, Outcome::Unsafe);
    assert_eq!(it.shorten("example.com/page#top").await, Outcome::Unsafe);
    let account = store.account_for(&key("1")).await.unwrap().unwrap();
    assert_eq!(account.remaining(Quota::daily(10, store.now())), 8);
    let drafts = vec![Draft::new(Destination::parse("example.net/own").unwrap(), false)];
    let again = store.create(Creation::new(drafts, Some(Arc::new(account)), Charge::Free)).await;
    assert_eq!(again.unwrap(), [Outcome::Existing(it.link("own").await.unwrap())]);
    assert!(store.create_account("next", Tier::Free, &key("3")).await.unwrap());
    assert!(matches!(it.shorten("example.net/new").await, Outcome::Created(_)));
}

async fn a_repeat_undoes_no_later_change(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.import(EXPORT).await;
    let holds = it.store().holds(it.link("banned").await.unwrap().id).await.unwrap();
    it.store().release_all(holds).await.unwrap();
    it.store().set_key("zoë", None).await.unwrap();
    let changed = it.export(Format::JsonLines).await;
    assert_eq!(counts(&it.import(EXPORT).await), [0, 4, 0]);
    assert_eq!(it.export(Format::JsonLines).await, changed);
}

async fn conflicts_are_reported_and_nothing_is_overwritten(db: TestDatabase) {
    let it = Instance::at("2030-06-16T00:00:00Z", db).await;
    it.import("code,url\nBANNED,example.net/innocent\n").await;
    it.store().create_account("zoë", Tier::Admin, &key("9")).await.unwrap();
    it.store().record_check(it.store().now(), true).await.unwrap();
    let Outcome::Created(ours) = it.shorten("example.net/plain").await else { panic!() };

    let report = it.import(EXPORT).await;
    assert_eq!(problems(&report), [(Problem::CodeTaken, 1), (Problem::AccountConflict, 3)]);
    assert!(it.rejects().contains(",disabled\n"), "{}", it.rejects());
    let innocent = it.link("banned").await.unwrap();
    assert_eq!((innocent.url.as_str(), innocent.held), ("https://example.net/innocent", false));
    assert_eq!(it.store().account_for(&key("1")).await.unwrap(), None);
    assert_eq!(it.link("owned").await, None);
    assert_eq!(it.link("plain").await.unwrap().url, ours.url);
    assert_eq!(it.shorten("example.net/plain").await, Outcome::Existing(ours));
    let uptime = it.store().uptime().await.unwrap();
    assert_eq!((uptime.since, uptime.up_minutes.len()), (crate::instance::NOW.parse().ok(), 2));
}

async fn a_cut_file_writes_nothing(db: TestDatabase) {
    let it = Instance::on(db).await;
    let empty = it.export(Format::JsonLines).await;
    let lacking_a_line: Vec<&str> =
        EXPORT.lines().filter(|line| !line.contains("\"hold\"")).collect();
    let cuts = (EXPORT.find('\n').unwrap()..EXPORT.len() - 1).rev().step_by(97);
    for file in cuts.map(|end| EXPORT[..end].to_owned()).chain([lacking_a_line.join("\n")]) {
        let result = it.importer().run(it.file(&file)).await;
        assert!(matches!(result, Err(Error::Truncated(_))), "{result:?} for {file}");
    }
    assert_eq!(it.export(Format::JsonLines).await, empty);
}

#[tokio::test(flavor = "multi_thread")]
async fn from_sqlite_to_postgres_and_back_nothing_changes() {
    let first = lived_in(TestDatabase::sqlite()).await;
    first.import("url,expires\nexample.net/brief,2040-01-01\n").await;
    let export = first.export(Format::JsonLines).await;
    for db in [TestDatabase::postgres(), TestDatabase::sqlite()] {
        let next = Instance::on(db).await;
        assert_eq!(counts(&next.import(&export).await), [5, 0, 0]);
        assert_eq!(next.export(Format::JsonLines).await, export);
        assert!(matches!(next.shorten("example.net/brief").await, Outcome::Created(_)));
    }
}
