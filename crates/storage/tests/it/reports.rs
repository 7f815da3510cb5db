//! Very many reports, and the bounds that keep strangers from adding so many.

use shorthop_storage::{LinkRecord, Store};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{execute, link, number, open};

on_each_database!(
    many_reports_are_checked_dismissed_and_reopened_in_pieces,
    beyond_1000_on_a_link_a_report_only_has_it_checked_again,
    beyond_64_mib_a_day_only_the_first_on_a_destination_is_kept,
);

fn add_many(db: &TestDatabase, link: &LinkRecord, count: u32) {
    let numbers = format!("n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})");
    let reason = if db.port().is_some() { "''" } else { "x''" };
    execute(
        db,
        &format!(
            "WITH RECURSIVE {numbers} INSERT INTO reports (link_id, url, reason, created_at) \
             SELECT id, url, {reason}, 0 FROM n, links WHERE code = '{}'",
            link.code
        ),
    );
}

fn count(db: &TestDatabase, condition: &str) -> i64 {
    number(db, &format!("SELECT count(*) FROM reports WHERE {condition}"))
}

async fn check_oldest(store: &Store) {
    let report = store.unchecked_reports(1).await.unwrap().remove(0);
    store.record_finding(&report, "harmless".into()).await.unwrap();
}

async fn many_reports_are_checked_dismissed_and_reopened_in_pieces(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let (often, once) = (link(&store, "often").await, link(&store, "once").await);
    add_many(&db, &often, 12_000);
    store.add_report(&once, "").await.unwrap();
    check_oldest(&store).await;
    assert_eq!(count(&db, "finding IS NULL"), 1);

    // The piece with the oldest fails, and the others stay done.
    let trap = "ON reports (link_id) WHERE dismissed_at IS NOT NULL AND id < 3";
    execute(&db, &format!("CREATE UNIQUE INDEX trap {trap}"));
    let id = store.open_reports(1).await.unwrap()[0].id;
    store.dismiss_reports(id).await.unwrap_err();
    execute(&db, "DROP INDEX trap");
    assert_eq!(store.dismiss_reports(id).await.unwrap(), 4999);
    assert_eq!(count(&db, "dismissed_at IS NULL"), 1);

    assert_eq!(store.reopen_reports(id).await.unwrap(), 12_000);
}

async fn beyond_1000_on_a_link_a_report_only_has_it_checked_again(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let mut link = link(&store, "often").await;
    add_many(&db, &link, 999);
    for _ in 0..2 {
        check_oldest(&store).await;
        store.add_report(&link, "again").await.unwrap();
        assert_eq!((count(&db, "true"), count(&db, "finding IS NULL")), (1000, 1));
    }
    link.url = "https://edited.example/".into();
    store.add_report(&link, "").await.unwrap();
    assert_eq!(count(&db, "true"), 1001);

    store.dismiss_reports(store.open_reports(1).await.unwrap()[0].id).await.unwrap();
    store.add_report(&link, "back").await.unwrap();
    assert_eq!(store.open_reports(1).await.unwrap()[0].latest[0].reason, "back");
}

async fn beyond_64_mib_a_day_only_the_first_on_a_destination_is_kept(db: TestDatabase) {
    let (store, clock) = open(&db).await;
    let (first, second) = (link(&store, "first").await, link(&store, "second").await);
    let reasons = async || {
        let groups = store.open_reports(9).await.unwrap().into_iter();
        Vec::from_iter(groups.flat_map(|group| group.latest).map(|report| report.reason))
    };
    store.add_report(&first, "a").await.unwrap();
    // Leaves room for exactly one more of the same size.
    execute(
        &db,
        "UPDATE counters SET value = 64 * 1024 * 1024 - value WHERE name = 'report_bytes'",
    );
    for (link, reason) in [(&first, "bb"), (&first, "c"), (&second, "d"), (&second, "e")] {
        store.add_report(link, reason).await.unwrap();
    }
    assert_eq!(reasons().await, ["c", "a", ""]);

    // A clock that is put right, and so goes back, starts a new day too.
    clock.advance(-24 * 3600);
    store.add_report(&first, "f").await.unwrap();
    assert_eq!(reasons().await, ["f", "c", "a", ""]);
}
