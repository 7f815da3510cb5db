//! What the background jobs stand on: leases, stored feeds, and the walk over links by host.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{draft, links, open};

on_each_database!(
    a_lease_has_one_holder_until_it_lapses_or_is_given_up,
    a_large_feed_comes_back_whole_and_goes_with_its_source,
    a_walk_meets_each_link_of_a_domain_once,
);

async fn a_lease_has_one_holder_until_it_lapses_or_is_given_up(db: TestDatabase) {
    let (store, clock) = open(&db).await;
    let take =
        async |holder| store.take_lease("job", holder, Duration::from_secs(6)).await.unwrap();
    let won = join_all((0..8).map(take)).await;
    assert_eq!(won.iter().filter(|won| **won).count(), 1);
    let first = won.iter().position(|won| *won).unwrap() as i64;

    clock.advance(5);
    assert!(take(first).await, "a renewal");
    clock.advance(5);
    assert!(!take(100).await);
    clock.advance(1);
    assert!(take(100).await);

    store.release_lease("job", first).await.unwrap();
    assert!(!take(200).await);
    store.release_lease("job", 100).await.unwrap();
    assert!(take(200).await);
}

async fn a_large_feed_comes_back_whole_and_goes_with_its_source(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let feed = |id: &str| (id.to_owned(), id.to_owned());
    let entries = async || {
        let add = |all: &mut Vec<String>, part: &str| all.extend(part.lines().map(str::to_owned));
        let mut all = store.read_feeds(Vec::new(), add).await.unwrap().1;
        all.sort();
        all
    };
    let hosts: Vec<String> = (100_000..170_000).map(|n| format!("h{n}.example.net")).collect();
    store.set_feeds(vec![feed("large"), feed("small")]).await.unwrap();
    store.store_feed("large", "stale.example\n".into(), None).await.unwrap();
    store.store_feed("large", hosts.join("\n") + "\n", None).await.unwrap();
    assert!(entries().await == hosts);

    store.store_feed("small", "one.example\n".into(), None).await.unwrap();
    store.set_feeds(vec![feed("small"), feed("new")]).await.unwrap();
    assert_eq!(entries().await, ["one.example"]);
}

async fn a_walk_meets_each_link_of_a_domain_once(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let inside = [("a.shop.example", 2100), ("shop.example", 1000), ("z.y.shop.example", 1)];
    let outside = [("shop-2.example", 1), ("shops.example", 1), ("myshop.example", 1)];
    for (host, count) in inside.into_iter().chain(outside) {
        links(&store, (0..count).map(|n| draft(&format!("{host}/{n}")))).await;
    }
    let walk = async |domain| {
        let (mut scan, mut met) = (store.scan_hosts(domain), BTreeMap::new());
        while let Some(groups) = scan.next().await.unwrap() {
            groups.into_iter().for_each(|(host, ids)| *met.entry(host).or_insert(0) += ids.len());
        }
        met
    };
    let inside = inside.map(|(host, count)| (host.to_owned(), count));
    assert_eq!(walk(Some("shop.example")).await, BTreeMap::from(inside));
    assert_eq!(walk(None).await.values().sum::<usize>(), 3104);
}
