//! What forms did, kept for a day and within a bound.

use shorthop_storage::Receipts;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{execute, open};

on_each_database!(a_receipt_is_claimed_once_and_kept_for_a_day, the_oldest_receipts_make_room);

async fn a_receipt_is_claimed_once_and_kept_for_a_day(db: TestDatabase) {
    let ((store, clock), id) = (open(&db).await, [1; 32]);
    let receipts = Receipts::of(&store);
    let (first, second) = tokio::join!(receipts.claim(id), receipts.claim(id));
    assert_ne!(first.unwrap(), second.unwrap());
    assert_eq!(receipts.read(id).await.unwrap(), Some(None));
    receipts.fill(id, vec![7]).await.unwrap();
    for (seconds, expected) in [(86_400, Some(Some(vec![7]))), (1, None)] {
        clock.advance(seconds);
        receipts.forget_old().await.unwrap();
        assert_eq!(receipts.read(id).await.unwrap(), expected);
    }
}

async fn the_oldest_receipts_make_room(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let receipts = Receipts::of(&store);
    let mut kept = Vec::new();
    for number in 0..3 {
        assert!(receipts.claim([number; 32]).await.unwrap());
        receipts.fill([number; 32], vec![number]).await.unwrap();
        execute(&db, "UPDATE counters SET value = value + 200000000 WHERE name = 'receipt_bytes'");
    }
    for number in 0..3 {
        kept.push(receipts.read([number; 32]).await.unwrap().is_some());
    }
    assert_eq!(kept, [false, true, true]);
}
