//! A database that is slow, locked or silent, and how long the store waits for it.

use std::time::Duration;

use diesel::connection::SimpleConnection;
use futures_util::future::join_all;
use shorthop_domain::Code;
use shorthop_storage::{Error, Store};
use shorthop_testkit::{PgBouncer, Postgres, Proxy, Standby, TestDatabase, eventually_async};
use tokio::time::{sleep, timeout};

use crate::rig::{anonymous, draft, link, open, sqlite};

/// The lock is released just after the first writes' 15 s, so any that waited longer would succeed.
#[tokio::test(flavor = "multi_thread")]
async fn each_write_waits_for_a_locked_file_for_fifteen_seconds_of_its_own() {
    let db = TestDatabase::sqlite();
    let store = &open(&db).await.0;
    let mut lock = sqlite(&db);
    lock.batch_execute("BEGIN IMMEDIATE").unwrap();
    let create_at = async |second: u64| {
        sleep(Duration::from_secs(second)).await;
        store.create(anonymous([draft(&format!("example.com/{second}"))])).await.map(drop)
    };
    let other_write = async {
        sleep(Duration::from_secs(1)).await;
        store.release_lease("jobs", 1).await
    };
    let unlock = async {
        sleep(Duration::from_secs(18)).await;
        drop(lock);
    };
    let (first, queued, other, late, ()) =
        tokio::join!(create_at(0), create_at(1), other_write, create_at(12), unlock);
    for result in [first, queued, other] {
        assert!(matches!(result, Err(Error::Unavailable(_))), "{result:?}");
    }
    late.unwrap();
    assert_eq!(store.list_links(None, "", None, 10).await.unwrap().len(), 1);
}

/// Makes a read of the rules last for minutes, and sees it end on the server.
async fn cancel_a_slow_read(db: &TestDatabase, store: &Store) {
    db.sql(
        "ALTER TABLE rules RENAME TO kept; \
         CREATE VIEW rules AS SELECT * FROM kept WHERE (SELECT pg_sleep(600) IS NULL)",
    );
    let error = store.rules().await.unwrap_err().to_string();
    assert!(error.contains("a read took over 9s"), "{error}");
    let sleeping = "SELECT 1 FROM pg_stat_activity \
        WHERE datname = current_database() AND wait_event = 'PgSleep'";
    assert!(db.sql(sleeping).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_postgres_read_is_cancelled_and_costs_no_other_connection() {
    let db = TestDatabase::postgres();
    let (store, code) = (open(&db).await.0, Code::parse("any").unwrap());
    let ours = "SELECT pid FROM pg_stat_activity \
        WHERE datname = current_database() AND application_name = 'shorthop'";
    eventually_async("the pool to fill", async || {
        join_all([(); 8].map(|()| store.link(&code))).await;
        db.sql(ours).len() >= 4
    })
    .await;
    let before = db.sql(ours);

    cancel_a_slow_read(&db, &store).await;
    store.link(&code).await.unwrap();
    eventually_async("just one to close", async || db.sql(ours).len() == before.len() - 1).await;
    assert!(db.sql(ours).iter().all(|pid| before.contains(pid)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_read_is_cancelled_through_pgbouncer() {
    let db = TestDatabase::postgres();
    let pooler = PgBouncer::before(db.port().unwrap());
    let url = db.url().replace(&format!(":{}", db.port().unwrap()), &format!(":{}", pooler.port()));
    let store = Store::open(&url).await.unwrap();
    cancel_a_slow_read(&db, &store).await;
    store.change_position().await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_postgres_host_is_passed_over_and_not_tried_again() {
    let db = TestDatabase::postgres();
    let (port, silent) = (db.port().unwrap(), Proxy::to(db.port().unwrap()));
    silent.hang();
    let hosts = format!(":{},127.0.0.1:{port}", silent.port());
    // Waiting for the first host's timeout would outlast the test.
    let url = db.url().replace(&format!(":{port}"), &hosts) + "?connect_timeout=100000";
    let store = Store::open(&url).await.unwrap();
    link(&store, "first").await;

    silent.restore();
    let greeting = silent.hold_reply_to("shorthop");
    let code = Code::parse("first").unwrap();
    for found in join_all([(); 3].map(|()| store.link(&code))).await {
        assert!(found.unwrap().is_some());
    }
    assert!(!greeting.sprung());
}

/// A store whose first host has gone silent, and the way to that host. `others` follow it in the URL.
async fn behind_a_silent_host(first: &Postgres, others: &[u16]) -> (Store, Proxy) {
    let wire = Proxy::to(first.port());
    let hosts: String = others.iter().map(|port| format!(",127.0.0.1:{port}")).collect();
    let url = format!("postgres://postgres@127.0.0.1:{}{hosts}/postgres", wire.port());
    let store = Store::open(&url).await.unwrap();
    wire.cut();
    wire.hang();
    (store, wire)
}

/// Each try gives up sooner than a search among the hosts can end.
async fn read_impatiently(store: &Store) {
    let read = async || {
        matches!(timeout(Duration::from_secs(2), store.change_position()).await, Ok(Ok(_)))
    };
    eventually_async("a read that does not wait long", read).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn callers_who_give_up_early_get_past_several_silent_hosts() {
    let server = Postgres::start();
    let silent = Proxy::to(server.port());
    silent.hang();
    let others = [silent.port(), silent.port(), server.port()];
    let (store, _wire) = behind_a_silent_host(&server, &others).await;
    read_impatiently(&store).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_standby_stands_in_for_a_silent_primary_until_that_answers_again() {
    let primary = Postgres::start();
    Store::open(primary.url()).await.unwrap();
    let standby = Standby::of(&primary);
    let (store, wire) = behind_a_silent_host(&primary, &[standby.port()]).await;
    read_impatiently(&store).await;
    let create = async || store.create(anonymous([draft("example.com/")])).await;
    assert!(matches!(create().await, Err(Error::Unavailable(_))));
    // The refused write has closed every connection.
    read_impatiently(&store).await;

    standby.stop_receiving();
    primary.sql("UPDATE counters SET value = 77 WHERE name = 'changes'");
    wire.restore();
    let reads_the_primary = async || store.change_position().await.is_ok_and(|it| it == 77);
    eventually_async("reads to return", reads_the_primary).await;
    eventually_async("a write", async || create().await.is_ok()).await;
    assert_eq!(primary.sql("SELECT count(*) FROM links"), [["1"]]);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_postgres_host_that_fails_is_named_with_its_cause() {
    let db = TestDatabase::postgres();
    let (port, silent) = (db.port().unwrap(), Proxy::to(db.port().unwrap()));
    silent.hang();
    let (first, second) = (format!("127.0.0.1:{}", silent.port()), format!("127.0.0.1:{port}"));
    let url = format!("postgres://postgres@{first},{second}/absent?connect_timeout=2");
    let error = Store::open(&url).await.unwrap_err().to_string();
    assert!(error.contains(&format!("{first}: no answer within 2s")), "{error}");
    assert!(error.contains(&format!("{second}: db error: FATAL: database \"absent\"")), "{error}");
}
