//! A database that goes back in time under running nodes: a failover, or a restore.

use std::process::Command;

use serde_json::json;
use shorthop_testkit::{
    PgBouncer, Postgres, Program, Proxy, Signal, Standby, TestDatabase, eventually,
};

use super::pair::{Pair, destination, settings};

/// What is made before the copy to which the database will go back.
fn make_kept_links(pair: &Pair) {
    for code in ["kept", "bad", "other"] {
        pair.create(code);
        assert_eq!(pair.status(code), 302);
    }
}

/// What is lost: links, and a change. The node has them all in its cache.
fn make_lost_links(pair: &Pair) {
    for code in ["lost", "retaken"] {
        pair.create(code);
        assert_eq!(pair.status(code), 302);
    }
    pair.api.cli(&["links", "disable", "other"]);
    eventually("the change to arrive", || pair.status("other") == 410);
}

/// Others take the lost links' ids, one of their endings, and the lost change's number.
fn take_their_places(pair: &Pair) {
    eventually("the API to reconnect", || pair.try_create("newcomer").status < 300);
    let body = json!({ "url": "https://another.example.com/", "alias": "retaken" });
    eventually("the ending to be taken anew", || {
        pair.api.client().post("/v1/links", &body).status < 300
    });
    pair.api.cli(&["links", "disable", "bad"]);
}

fn assert_cache_is_right(pair: &Pair) {
    eventually("the disabled link to be gone", || pair.status("bad") == 410);
    let location = |code| {
        let reply = pair.redirect.client().get(&format!("/{code}"));
        reply.header("location").map_or(reply.status.to_string(), str::to_owned)
    };
    let expected = ["404".into(), "https://another.example.com/".into(), destination("other")];
    assert_eq!(["lost", "retaken", "other"].map(location), expected);
}

fn assert_clicks_are_right(pair: &mut Pair) {
    pair.click("newcomer", 1);
    pair.assert_final_clicks("kept", 3);
    assert_eq!(["newcomer", "retaken"].map(|code| pair.clicks(code)), [Some(1), Some(0)]);
    assert!(pair.redirect.log().contains("links that the database has lost"));
}

#[test]
fn a_promoted_standby_of_postgres_that_lacks_the_last_commits() {
    let mut primary = Postgres::start_with(&["fsync=off"]);
    let [api_wire, redirect_wire] = [(); 2].map(|()| Proxy::to(primary.port()));
    let [api, redirect] =
        [&api_wire, &redirect_wire].map(|it| settings(&it.reroute(primary.url())));
    let mut pair = Pair::with_each(&api, &redirect);
    make_kept_links(&pair);
    let standby = Standby::of(&primary);
    standby.catch_up(&primary);
    standby.stop_receiving();
    make_lost_links(&pair);

    primary.stop();
    for code in ["kept", "lost", "retaken"] {
        pair.click(code, 3);
    }
    let promoted = standby.promote();
    api_wire.retarget(promoted.port());
    // A sequence skips some numbers in a failover. A busier one would have used them.
    promoted.sql("ALTER TABLE links ALTER id RESTART WITH 4");
    take_their_places(&pair);
    assert_eq!(pair.status("bad"), 302, "the node is still cut off");

    redirect_wire.retarget(promoted.port());
    eventually("contact", || pair.redirect.client().get("/-/ready").status == 200);
    assert_eq!(pair.status("bad"), 410, "a node that is ready has checked its cache");
    assert_cache_is_right(&pair);
    assert_clicks_are_right(&mut pair);
}

#[test]
fn a_failover_of_postgres_that_a_pooler_hides() {
    let mut primary = Postgres::start_with(&["fsync=off"]);
    let wire = Proxy::to(primary.port());
    let pooler = PgBouncer::before(wire.port());
    let url = primary.url().replace(&primary.port().to_string(), &pooler.port().to_string());
    let pair = Pair::on(&url);
    make_kept_links(&pair);
    let standby = Standby::of(&primary);
    standby.catch_up(&primary);
    standby.stop_receiving();
    make_lost_links(&pair);

    pair.redirect.signal(Signal::STOP);
    let promoted = standby.promote();
    wire.retarget(promoted.port());
    primary.stop();
    take_their_places(&pair);
    pair.redirect.signal(Signal::CONT);
    assert_cache_is_right(&pair);
}

#[test]
fn a_dump_of_postgres_restored_under_running_nodes() {
    let (db, folder) = (TestDatabase::postgres(), tempfile::tempdir().unwrap());
    let (mut pair, wire) = Pair::with_wire(&db);
    let dump = folder.path().join("dump");
    let tool = |name: &str, flags: &[&str]| {
        let program = Program::POSTGRES.path().canonicalize().unwrap().with_file_name(name);
        let mut command = Command::new(program);
        command.args(["--dbname", db.url()]).args(flags).arg(&dump).status().unwrap().success()
    };
    make_kept_links(&pair);
    assert!(tool("pg_dump", &["--format=custom", "--file"]));
    make_lost_links(&pair);

    // The node keeps its connections, and its clicks are on their way.
    wire.hang();
    for code in ["kept", "lost", "retaken"] {
        pair.click(code, 3);
    }
    // It takes its locks one by one, and may so deadlock with a node.
    eventually("the restore", || tool("pg_restore", &["--clean", "--single-transaction"]));
    take_their_places(&pair);
    wire.restore();
    assert_cache_is_right(&pair);
    assert_clicks_are_right(&mut pair);
}

#[test]
fn a_backup_of_sqlite_restored_under_running_nodes() {
    let (db, folder) = (TestDatabase::sqlite(), tempfile::tempdir().unwrap());
    let pair = Pair::on(db.url());
    let backup = folder.path().join("backup.db").display().to_string();
    make_kept_links(&pair);
    pair.api.cli(&["backup", &backup]);
    make_lost_links(&pair);

    // What `.restore` does in SQLite's shell.
    let restore = "import sqlite3, sys; a, b = map(sqlite3.connect, sys.argv[1:]); a.backup(b)";
    let mut python = Command::new("python3");
    assert!(python.args(["-c", restore, &backup, db.url()]).status().unwrap().success());
    take_their_places(&pair);
    assert_cache_is_right(&pair);
}
