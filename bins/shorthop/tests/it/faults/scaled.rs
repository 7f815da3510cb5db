//! Several nodes of each kind are one service.

use std::thread;

use serde_json::json;
use shorthop_testkit::{PgBouncer, Redis, Signal, TestDatabase, eventually};

use super::load::Load;
use super::pair::{Pair, settings};

#[test]
fn nodes_agree_through_postgres_and_redis() {
    let (db, redis) = (TestDatabase::postgres(), Redis::start());
    let shared = settings(db.url()).set("rate-limits", "on").set("redis-url", redis.url());
    // Together, so that they race to create the tables.
    let mut pairs = thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| Pair::with(&shared))).map(|it| it.join().unwrap())
    });

    assert_eq!(pairs.each_ref().map(|pair| pair.status("both")), [404, 404]);
    let mut statuses = thread::scope(|scope| {
        let racers = pairs.each_ref().map(|pair| scope.spawn(|| pair.try_create("both").status));
        racers.map(|it| it.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 201]);
    pairs.iter().for_each(|pair| pair.click("both", 15));

    // One allowance of 20 a minute, of which the race spent one.
    let created = (0..30).filter(|n| pairs[n % 2].try_create(&format!("link{n}")).status == 201);
    assert_eq!(created.count(), 19);

    for (command, status) in [("disable", 410), ("enable", 302)] {
        shared.cli(&["links", command, "both"]);
        eventually("both nodes to follow", || {
            pairs.iter().all(|pair| pair.status("both") == status)
        });
    }
    assert!(pairs[0].redirect.terminate().success());
    pairs[1].assert_final_clicks("both", 30);
}

#[test]
fn a_node_limits_by_itself_while_redis_is_away() {
    let (db, mut redis) = (TestDatabase::sqlite(), Redis::start());
    let limited = settings(db.url()).set("rate-limits", "on").set("links-per-day", "3");
    let pair = Pair::with(&limited.set("redis-url", redis.url()));
    pair.create("first");
    redis.stop();
    let statuses = ["one", "two", "three", "four"].map(|code| pair.try_create(code).status);
    assert_eq!((statuses[0], statuses[3]), (201, 429));
    redis.restart();
    eventually("Redis's empty counters to apply", || pair.try_create("four").status == 201);
}

#[test]
fn everything_works_through_pgbouncer_in_transaction_mode() {
    let db = TestDatabase::postgres();
    let pooler = PgBouncer::before(db.port().unwrap());
    let url = db.url().replace(&db.port().unwrap().to_string(), &pooler.port().to_string());
    let mut pair = Pair::on(&url);
    pair.create("hot");
    let (creating, clicking) = (Load::creating(&pair.api), Load::clicking(&pair.redirect, "hot"));
    creating.await_more(100);

    let key = pair.api.cli(&["keys", "create", "--name", "pooled", "--tier", "team"]);
    let mut owner =
        pair.api.client().with_header("authorization", &format!("Bearer {}", key.trim()));
    let bulk = owner.post("/v1/links/bulk", &json!({ "urls": ["example.org/1", "example.org/2"] }));
    let code = bulk.json()["links"][0]["code"].as_str().unwrap().to_owned();
    assert_eq!(owner.get(&format!("/v1/account/links/{code}/stats")).status, 200);
    assert_eq!(pair.status(&code), 302);
    pair.api.cli(&["block", "add", "example.org"]);
    eventually("the block to arrive", || pair.status(&code) == 410);
    assert!(pair.api.cli(&["export"]).contains("https://example.org/2"));

    let (created, clicked) = (creating.stop(), clicking.stop());
    created.all(201);
    created.assert_links_work_on(&pair.redirect);
    pair.assert_final_clicks("hot", clicked.all(302));
    pair.api.signal(Signal::TERM);
    assert!(pair.api.wait().success());
    // A statement that the pooler mishandled might have been retried unnoticed.
    assert!(!(pair.api.log() + &pair.redirect.log()).contains("database query failed"));
}
