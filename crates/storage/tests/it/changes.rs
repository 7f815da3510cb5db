//! The change feed.

use futures_util::future::join_all;
use shorthop_domain::{Cause, Destination};
use shorthop_storage::{Changes, Hold, LinkEdit, Store};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{aliased, execute, link, links, open};

on_each_database!(
    each_change_to_a_link_is_announced_once,
    a_follower_misses_nothing_that_nodes_write_at_once,
    a_follower_beyond_the_retention_forgets_everything,
);

/// The keys that changed since `position`, which moves on.
async fn follow(store: &Store, position: &mut i64) -> Vec<String> {
    let (changes, latest) = store.changes_since(*position).await.unwrap();
    *position = latest;
    let Changes::Keys(keys) = changes else { panic!("the feed has a gap") };
    keys
}

async fn each_change_to_a_link_is_announced_once(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let mut position = store.change_position().await.unwrap();
    let id = link(&store, "Menu").await.id;
    assert_eq!(follow(&store, &mut position).await, [""; 0]);

    let mut edit = LinkEdit::default();
    edit.destination = Destination::parse("example.org").ok();
    let hold = Hold::new(id, Cause::Operator, "");
    // The second of each changes nothing.
    for _ in 0..2 {
        store.edit_link(id, edit.clone()).await.unwrap();
    }
    assert_eq!(follow(&store, &mut position).await, ["menu"]);
    for _ in 0..2 {
        store.hold(hold.clone(), None).await.unwrap();
    }
    assert_eq!(follow(&store, &mut position).await, ["menu"]);
    for _ in 0..2 {
        store.release_all(vec![hold.clone()]).await.unwrap();
    }
    assert_eq!(follow(&store, &mut position).await, ["menu"]);
}

async fn a_follower_misses_nothing_that_nodes_write_at_once(db: TestDatabase) {
    let nodes = [open(&db).await.0, open(&db).await.0];
    let codes: Vec<String> = (10..70).map(|n| format!("code{n}")).collect();
    let all = links(&nodes[0], codes.iter().map(|code| aliased("example.com", code))).await;

    let holds = all.iter().zip(nodes.iter().cycle());
    let holds = holds.map(|(link, node)| node.hold(Hold::new(link.id, Cause::Operator, ""), None));
    let (mut seen, mut position) = (Vec::new(), 0);
    tokio::select! {
        results = join_all(holds) => results.into_iter().for_each(Result::unwrap),
        () = async { loop { seen.extend(follow(&nodes[0], &mut position).await) } } => {}
    }
    seen.extend(follow(&nodes[0], &mut position).await);
    seen.sort();
    assert_eq!(seen, codes);
}

async fn a_follower_beyond_the_retention_forgets_everything(db: TestDatabase) {
    let (store, _) = open(&db).await;
    execute(
        &db,
        "WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 50000) \
            INSERT INTO changes SELECT n, 'earlier' FROM up; \
        UPDATE counters SET value = 50000 WHERE name = 'changes'",
    );
    let hold = Hold::new(link(&store, "latest").await.id, Cause::Operator, "");
    store.hold(hold, None).await.unwrap();

    assert_eq!(follow(&store, &mut 1).await.len(), 50_000);
    assert_eq!(store.changes_since(0).await.unwrap(), (Changes::Unknown, 50_001));
    // So does one that is ahead, as after a restore from a backup.
    assert_eq!(store.changes_since(50_002).await.unwrap(), (Changes::Unknown, 50_001));
}
