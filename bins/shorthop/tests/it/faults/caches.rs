//! No fault leaves a disabled link in a node's cache.

use std::thread;

use shorthop_testkit::{Signal, TestDatabase, eventually, on_each_database};

use super::pair::{Pair, execute};

on_each_database!(a_frozen_node_catches_up, a_node_behind_the_change_feed_forgets_everything);

async fn a_frozen_node_catches_up(db: TestDatabase) {
    disable_while_frozen(&Pair::on(db.url()), || {});
}

async fn a_node_behind_the_change_feed_forgets_everything(db: TestDatabase) {
    // As 50,000 later changes would.
    disable_while_frozen(&Pair::on(db.url()), || execute(&db, "DELETE FROM changes"));
}

fn disable_while_frozen(pair: &Pair, meanwhile: impl FnOnce()) {
    pair.create("bad");
    // Not a click: the node has nothing to write, and so is not frozen with a lock.
    assert_eq!(pair.status("bad"), 302);
    pair.redirect.signal(Signal::STOP);
    pair.api.cli(&["links", "disable", "bad"]);
    meanwhile();
    pair.redirect.signal(Signal::CONT);
    eventually("the link to be gone", || pair.status("bad") == 410);
}

#[test]
fn a_node_cut_off_from_postgres_catches_up() {
    let db = TestDatabase::postgres();
    let (pair, wire) = Pair::with_wire(&db);
    for code in ["bad", "good"] {
        pair.create(code);
        assert_eq!(pair.status(code), 302);
    }
    wire.cut();
    pair.api.cli(&["links", "disable", "bad"]);
    assert_eq!(pair.status("bad"), 302);
    wire.restore();
    eventually("the link to be gone", || pair.status("bad") == 410);
    wire.cut();
    assert_eq!(pair.status("good"), 302, "the rest of the cache is kept");
}

#[test]
fn a_fill_that_postgres_answered_before_a_change_is_not_cached() {
    let db = TestDatabase::postgres();
    let (pair, wire) = Pair::with_wire(&db);
    pair.create("racing");
    pair.create("witness");
    assert_eq!(pair.status("witness"), 302);
    thread::scope(|scope| {
        let fill = wire.hold_reply_to("racing");
        scope.spawn(|| pair.status("racing"));
        fill.wait();
        pair.api.cli(&["links", "disable", "racing"]);
        pair.api.cli(&["links", "disable", "witness"]);
        // Changes arrive in order, so the node has then seen both.
        eventually("the witness to leave", || pair.redirect_metrics.read("cache_links") == 0);
        fill.release();
    });
    assert_eq!([pair.status("racing"), pair.status("racing")], [410, 410]);
}

#[test]
fn a_new_link_works_while_postgres_is_still_denying_it() {
    let db = TestDatabase::postgres();
    let (pair, wire) = Pair::with_wire(&db);
    thread::scope(|scope| {
        let denial = wire.hold_reply_to("fresh");
        scope.spawn(|| pair.status("fresh"));
        denial.wait();
        pair.create("fresh");
        let second = scope.spawn(|| pair.status("fresh"));
        eventually("both to wait", || pair.redirect_metrics.read("cache_misses_total") == 2);
        denial.release();
        assert_eq!(second.join().unwrap(), 302);
    });
}
