//! What the cache holds, and what it must not.

use futures_util::future::join_all;
use shorthop_domain::Destination;
use shorthop_storage::LinkEdit;
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::host::Host;

on_each_database!(
    a_full_cache_stays_within_its_bytes_and_loses_no_click,
    a_link_that_is_read_while_it_changes_ends_up_current,
);

async fn a_full_cache_stays_within_its_bytes_and_loses_no_click(db: TestDatabase) {
    let mut host = Host::with(&db, |options| options.cache_mb = 1).await;
    let url = |n| format!("https://example.com/{n}/{}", "x".repeat(4000));
    let link = async |n| host.link(&format!("c{n}"), &url(n)).await;
    let ids = join_all((0..600).map(link)).await;
    for _ in 0..3 {
        let visit = async |n| assert_eq!(host.follow(&format!("/c{n}")).await, url(n));
        for first in (0..600).step_by(100) {
            join_all((first..first + 100).map(visit)).await;
        }
    }
    assert!((1..=1 << 20).contains(&host.metric("cache_bytes")));
    assert!(host.metric("cache_misses_total") > 1200);

    host.stop().await;
    let links = host.store.links(&ids).await.unwrap();
    assert_eq!(Vec::from_iter(links.iter().map(|link| link.clicks)), [3; 600]);
}

async fn a_link_that_is_read_while_it_changes_ends_up_current(db: TestDatabase) {
    let host = Host::new(&db).await;
    let id = host.link("live", "example.com/0").await;
    let edits = async {
        for version in 1..=40 {
            let mut edit = LinkEdit::default();
            edit.destination = Destination::parse(&format!("example.com/{version}")).ok();
            host.store.edit_link(id, edit).await.unwrap();
            if version % 10 == 0 {
                host.comes_to_answer("/live", &format!("https://example.com/{version}")).await;
            }
        }
    };
    let visits = async {
        loop {
            assert!(host.follow("/live").await.starts_with("https://example.com/"));
            tokio::task::yield_now().await;
        }
    };
    tokio::select! { () = edits => {}, () = visits => {} }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cached_link_needs_no_postgres_and_other_codes_are_not_called_absent() {
    let db = TestDatabase::postgres();
    let [cached, uncached] = Host::cached_and_not(&db).await;
    cached.link("warm", "example.com").await;
    for host in [&cached, &uncached] {
        assert_eq!(host.follow("/warm").await, "https://example.com/");
    }
    db.sql("ALTER TABLE links RENAME TO hidden");
    assert_eq!(cached.follow("/warm").await, "https://example.com/");
    assert_eq!(cached.follow("/cold").await, "503");
    assert_eq!(uncached.follow("/warm").await, "503");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gap_in_the_change_feed_of_postgres_empties_the_cache() {
    let db = TestDatabase::postgres();
    let host = Host::new(&db).await;
    host.link("moved", "old.example").await;
    assert_eq!(host.follow("/moved").await, "https://old.example/");

    db.sql("ALTER TABLE counters RENAME TO hidden");
    eventually_async("not ready", async || host.follow("/-/ready").await == "503").await;
    db.sql(
        "UPDATE links SET url = 'https://new.example/'; \
         UPDATE hidden SET value = value + 99999 WHERE name = 'changes'",
    );
    db.sql("ALTER TABLE hidden RENAME TO counters");
    host.comes_to_answer("/moved", "https://new.example/").await;
    host.comes_to_answer("/-/ready", "200").await;
}
