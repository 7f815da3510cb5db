//! `kill -9` and SIGTERM under load.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;
use shorthop_testkit::{Process, Signal, TestDatabase, eventually, on_each_database};

use super::load::Load;
use super::pair::{Pair, settings};

on_each_database!(
    killing_the_api_loses_no_acknowledged_link,
    killing_the_short_host_counts_no_click_twice,
    terminating_both_loses_nothing,
    terminating_the_combined_server_loses_nothing,
);

async fn killing_the_api_loses_no_acknowledged_link(db: TestDatabase) {
    let mut pair = Pair::on(db.url());
    let load = Load::creating(&pair.api);
    for _ in 0..3 {
        load.await_more(40);
        pair.api.restart();
    }
    load.await_more(10);
    let outcome = load.stop();
    outcome.all(201);
    outcome.assert_links_work_on(&pair.redirect);
}

async fn killing_the_short_host_counts_no_click_twice(db: TestDatabase) {
    let mut pair = Pair::on(db.url());
    // A link for each kill, so that one's loss cannot hide another's duplicates.
    let rounds = ["one", "two", "three"].map(|code| {
        pair.create(code);
        let load = Load::clicking(&pair.redirect, code);
        load.await_more(100);
        let stored = load.successes();
        pair.await_clicks(code, stored);
        pair.redirect.kill();
        let outcome = load.stop();
        pair.redirect.restart();
        (code, stored..=outcome.all(302) + outcome.unanswered)
    });
    assert!(pair.redirect.terminate().success());
    for (code, allowed) in rounds {
        let clicks = pair.clicks(code).unwrap();
        assert!(allowed.contains(&clicks), "{clicks} is not in {allowed:?}");
    }
}

async fn terminating_both_loses_nothing(db: TestDatabase) {
    let Pair { api, redirect, .. } = Pair::on(db.url());
    terminate_under_load(&mut [api, redirect]);
}

async fn terminating_the_combined_server_loses_nothing(db: TestDatabase) {
    terminate_under_load(&mut [Process::start("shorthop", &settings(db.url()))]);
}

/// The first server has the API, and the last has the short links.
fn terminate_under_load(servers: &mut [Process]) {
    let (api, short_host) = (&servers[0], &servers[servers.len() - 1]);
    api.cli(&["links", "create", "example.com", "--alias", "hot"]);
    let (creating, clicking) = (Load::creating(api), Load::clicking(short_host, "hot"));
    creating.await_more(30);
    clicking.await_more(100);

    // The server is at work on this request once it asks for the body.
    let mut slow = TcpStream::connect(("127.0.0.1", api.port())).unwrap();
    let body = r#"{"url": "example.com/slow"}"#;
    let head = "POST /v1/links HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length";
    write!(slow, "{head}: {}\r\n\r\n", body.len()).unwrap();
    slow.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    servers.iter().for_each(|server| server.signal(Signal::TERM));
    eventually("the port to close", || api.client().try_get("/-/live").is_err());
    slow.write_all(body.as_bytes()).unwrap();
    let reply = std::io::read_to_string(slow).unwrap();
    assert!(reply.starts_with("HTTP/1.1 201"), "{reply}");
    servers.iter_mut().for_each(|server| assert!(server.wait().success()));

    // Whatever was done was also answered, and the other way round.
    let (created, clicked) = (creating.stop().all(201), clicking.stop().all(302));
    let links: Vec<Value> =
        serde_json::from_str(&servers[0].cli(&["links", "list", "--json"])).unwrap();
    assert_eq!(links.len() as u64, created + 2);
    assert_eq!(links.last().unwrap()["clicks"], clicked);
}

#[test]
fn terminating_while_postgres_stays_away_says_how_many_clicks_were_lost() {
    let db = TestDatabase::postgres();
    let (mut pair, wire) = Pair::with_wire(&db);
    pair.create("hot");
    pair.click("hot", 3);
    pair.await_clicks("hot", 3);
    wire.hang();
    pair.click("hot", 17);
    assert_eq!(pair.redirect.terminate().code(), Some(1));
    assert!(pair.redirect.log().contains("error: 17 clicks were lost"));
    assert_eq!(pair.clicks("hot"), Some(3));
}

#[test]
fn terminating_waits_for_postgres_to_return() {
    let db = TestDatabase::postgres();
    let (mut pair, wire) = Pair::with_wire(&db);
    pair.create("hot");
    pair.click("hot", 1);
    wire.cut();
    pair.click("hot", 9);
    pair.redirect.signal(Signal::TERM);
    eventually("the port to close", || pair.redirect.client().try_get("/-/live").is_err());
    wire.restore();
    assert!(pair.redirect.wait().success());
    assert_eq!(pair.clicks("hot"), Some(10));
}

#[test]
fn the_api_folds_what_a_killed_server_left_in_postgres() {
    let db = TestDatabase::postgres();
    let (mut pair, wire) = Pair::with_wire(&db);
    pair.create("hot");
    let appended = wire.hold_reply_to("COMMIT\0");
    pair.click("hot", 1);
    appended.wait();
    pair.redirect.kill();
    pair.await_clicks("hot", 1);
    assert_eq!(db.sql("SELECT count(*) FROM click_records"), [["0"]]);
    assert_eq!(pair.clicks("hot"), Some(1));
}
