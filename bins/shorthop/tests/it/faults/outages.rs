//! PostgreSQL stopped, hung, and cut off between a commit and its acknowledgement.

use std::thread;

use shorthop_testkit::{Postgres, Proxy, TestDatabase, eventually};

use super::load::Load;
use super::pair::{Pair, settings};

/// A commit as it goes over the wire. Without the NUL it would match `READ COMMITTED`.
const COMMIT: &str = "COMMIT\0";

#[test]
fn cached_links_outlast_a_postgres_crash() {
    let mut server = Postgres::start();
    let pair = Pair::on(server.url());
    ride_out(pair, &mut server, Postgres::stop, Postgres::restart);
}

#[test]
fn cached_links_outlast_a_hung_postgres() {
    let db = TestDatabase::postgres();
    let mut wire = Proxy::to(db.port().unwrap());
    let pair = Pair::on(&wire.reroute(db.url()));
    ride_out(pair, &mut wire, |wire| wire.hang(), |wire| wire.restore());
}

fn ride_out<T>(mut pair: Pair, part: &mut T, fail: fn(&mut T), recover: fn(&mut T)) {
    pair.create("hot");
    pair.create("cold");
    let load = Load::clicking(&pair.redirect, "hot");
    load.await_more(50);

    fail(part);
    // Side by side, since each may wait for a deadline.
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(pair.status("cold"), 503));
        scope.spawn(|| assert_eq!(pair.status("unknown"), 503));
        scope.spawn(|| {
            let reply = pair.try_create("late");
            assert_eq!((reply.status, &reply.json()["error"]["code"]), (500, &"internal".into()));
            assert!(!reply.text().contains("postgres"), "{reply:?}");
        });
        for server in [&pair.api, &pair.redirect] {
            scope.spawn(|| {
                eventually("not to be ready", || server.client().get("/-/ready").status == 503);
                assert_eq!(server.client().get("/-/live").status, 200);
            });
        }
    });
    load.await_more(50);
    let outcome = load.stop();
    assert_eq!(outcome.unanswered, 0);
    assert!(pair.redirect_metrics.read("clicks_pending") >= 40);

    recover(part);
    pair.api.wait_until_ready();
    pair.redirect.wait_until_ready();
    eventually("creating to work", || pair.try_create("late").status < 300);
    assert_eq!(["cold", "late", "unknown"].map(|code| pair.status(code)), [302, 302, 404]);
    pair.assert_final_clicks("hot", outcome.all(302));
}

#[test]
fn one_silent_connection_to_postgres_condemns_the_idle_ones() {
    let db = TestDatabase::postgres();
    let wire = Proxy::to(db.port().unwrap());
    let pair = Pair::with(&settings(&wire.reroute(db.url())).set("pool-size", "60"));
    let pool = |name| pair.api_metrics.read(name);
    // Lookups take turns and so fill no pool. Expanding an absent link of ours is only a query.
    let absent = format!("{}-not", pair.try_create("hot").json()["short_url"].as_str().unwrap());
    let expand = || pair.api.client().get(&format!("/v1/expand?url={absent}"));
    eventually("the pool to fill", || {
        wire.hang();
        thread::scope(|scope| {
            let queries = [(); 60].map(|()| scope.spawn(expand));
            eventually("all to wait", || {
                pool("pool_waiting") >= 40 || queries.iter().any(|it| it.is_finished())
            });
            wire.restore();
        });
        pool("pool_idle_connections") >= 40
    });

    // Finding each one dead in turn would take minutes.
    wire.strand();
    eventually("the pool to be emptied", || pool("pool_idle_connections") < 10);
    assert_eq!(pair.clicks("hot"), Some(0));
}

#[test]
fn clicks_count_once_when_postgres_commits_them_unacknowledged() {
    let db = TestDatabase::postgres();
    let (mut pair, wire) = Pair::with_wire(&db);
    pair.create("hot");
    let (append, its_retry) = (wire.drop_reply_to(COMMIT), wire.drop_reply_to(COMMIT));
    pair.click("hot", 25);
    append.wait();
    its_retry.wait();
    pair.assert_final_clicks("hot", 25);
}

#[test]
fn clicks_count_once_when_postgres_commits_a_fold_unacknowledged() {
    let db = TestDatabase::postgres();
    let (mut pair, wire) = Pair::with_wire(&db);
    // The API server would fold too, and might be first.
    pair.create("hot");
    pair.api.kill();
    // A fold begins by locking the counter of this name.
    let folding = wire.hold_reply_to("folds");
    pair.click("hot", 1);
    folding.wait();
    let committed = wire.drop_reply_to(COMMIT);
    folding.release();
    committed.wait();
    pair.click("hot", 4);
    pair.api.restart();
    pair.assert_final_clicks("hot", 5);
}

#[test]
fn a_retry_finds_the_link_that_postgres_committed_unacknowledged() {
    let db = TestDatabase::postgres();
    let wire = Proxy::to(db.port().unwrap());
    let pair = Pair::on(&wire.reroute(db.url()));
    let body = serde_json::json!({ "url": "https://example.com/once" });
    // The background jobs commit too, so the reply to whichever is first is lost, until it is ours.
    let first = thread::scope(|scope| {
        let inserting = wire.hold_reply_to("example.com/once");
        let first = scope.spawn(|| pair.api.client().post("/v1/links", &body));
        inserting.wait();
        let _commits = [(); 8].map(|()| wire.drop_reply_to(COMMIT));
        inserting.release();
        first.join().unwrap()
    });
    assert_eq!(first.status, 500);
    let stored = db.sql("SELECT code FROM links");
    let retry = pair.api.client().post("/v1/links", &body);
    assert_eq!(retry.status, 200);
    assert_eq!(stored, [[retry.json()["code"].as_str().unwrap()]]);
}
