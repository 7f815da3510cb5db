//! A change arrives within a second, on a clock that moves only when the test moves it.

use std::time::{Duration, Instant};

use shorthop_domain::{Cause, Destination};
use shorthop_storage::{Hold, LinkEdit};
use shorthop_testkit::TestDatabase;

use crate::host::Host;

/// Half of the promise. The rest is for the query.
const WAIT: Duration = Duration::from_millis(500);

#[tokio::test(start_paused = true)]
async fn changes_on_sqlite_arrive_at_the_next_poll() {
    changes_arrive(&TestDatabase::sqlite()).await;
}

#[tokio::test(start_paused = true)]
async fn changes_on_postgres_arrive_at_the_next_poll() {
    changes_arrive(&TestDatabase::postgres()).await;
}

async fn changes_arrive(db: &TestDatabase) {
    // A paused clock skips ahead whenever the runtime is idle, unless a blocking task is running.
    let (_hold_clock, released) = std::sync::mpsc::channel::<()>();
    tokio::task::spawn_blocking(move || released.recv());

    let host = Host::new(db).await;
    let id = host.link("menu", "old.example").await;
    assert_eq!(host.follow("/menu").await, "https://old.example/");

    let mut edit = LinkEdit::default();
    edit.destination = Destination::parse("new.example").ok();
    host.store.edit_link(id, edit).await.unwrap();
    comes_with_the_clock(&host, "https://new.example/").await;

    let hold = Hold::new(id, Cause::Operator, "");
    host.store.hold(hold.clone(), None).await.unwrap();
    comes_with_the_clock(&host, "410").await;
    host.store.release_all(vec![hold]).await.unwrap();
    comes_with_the_clock(&host, "https://new.example/").await;
}

async fn comes_with_the_clock(host: &Host, expected: &str) {
    assert_ne!(host.follow("/menu").await, expected, "the link was not cached");
    tokio::time::advance(WAIT).await;
    let patience = Instant::now() + Duration::from_secs(60);
    while host.follow("/menu").await != expected {
        assert!(Instant::now() < patience, "{expected} needs more than {WAIT:?}");
        let pause = || std::thread::sleep(Duration::from_millis(2));
        tokio::task::spawn_blocking(pause).await.unwrap();
    }
}
