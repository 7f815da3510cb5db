//! A database that is there, but takes no writes: locked, or on a full disk.

use std::process::Command;
use std::thread;
use std::time::Duration;

use shorthop_testkit::{Postgres, TestDatabase, eventually};

use super::load::Load;
use super::pair::{Pair, settings, sqlite_after};

#[test]
fn writes_wait_out_ten_seconds_of_another_process_locking_sqlite() {
    let db = TestDatabase::sqlite();
    let mut pair = Pair::on(db.url());
    pair.create("hot");
    pair.create("cold");
    let (creating, clicking) = (Load::creating(&pair.api), Load::clicking(&pair.redirect, "hot"));
    creating.await_more(10);

    let lock = sqlite_after(&db, "BEGIN EXCLUSIVE");
    thread::scope(|scope| {
        scope.spawn(move || {
            thread::sleep(Duration::from_secs(10));
            drop(lock);
        });
        clicking.await_more(50);
        assert_eq!(
            (pair.status("cold"), pair.status("unknown"), pair.clicks("cold")),
            (302, 404, Some(0))
        );
    });

    creating.await_more(10);
    let (created, clicked) = (creating.stop(), clicking.stop());
    created.all(201);
    assert_eq!((created.unanswered, clicked.unanswered), (0, 0));
    created.assert_links_work_on(&pair.redirect);
    pair.assert_final_clicks("hot", clicked.all(302));
}

#[test]
fn sqlite_on_a_full_disk_refuses_links_and_keeps_clicks_for_later() {
    let db = TestDatabase::sqlite();
    // With the signal ignored, a write past the limit on a file's size just fails.
    let ignoring = ["sh", "-c", r#"trap "" XFSZ; exec "$@""#, "sh"];
    let mut pair = Pair::with(&settings(db.url()).prefix(&ignoring));
    let limit_files_to = |pair: &Pair, size: &str| {
        for pid in [pair.api.pid(), pair.redirect.pid()] {
            let limit = [format!("--fsize={size}:"), format!("--pid={pid}")];
            assert!(Command::new("prlimit").args(limit).status().unwrap().success());
        }
    };
    pair.create("hot");
    pair.create("cold");

    // Room for a few more links, so that the disk fills in the middle of a commit.
    let log_size = std::fs::metadata(format!("{}-wal", db.url())).unwrap().len();
    limit_files_to(&pair, &(log_size + 100_000).to_string());
    let fitting =
        (0..100).take_while(|n| pair.try_create(&format!("link{n}")).status == 201).count();
    limit_files_to(&pair, &log_size.to_string());
    assert_eq!(pair.try_create(&format!("link{fitting}")).status, 500);
    pair.click("hot", 20);
    eventually("a warning", || pair.redirect.log().contains("cannot store clicks"));
    assert_eq!((pair.status("cold"), pair.clicks("hot")), (302, Some(0)));

    limit_files_to(&pair, "unlimited");
    pair.create(&format!("link{fitting}"));
    (0..=fitting).for_each(|n| assert_eq!(pair.status(&format!("link{n}")), 302));
    pair.assert_final_clicks("hot", 20);
    let damage = "CREATE TEMP TABLE verdict (it CHECK (it = 'ok'));
        INSERT INTO verdict SELECT * FROM pragma_integrity_check";
    sqlite_after(&db, damage);
}

#[test]
fn postgres_on_a_full_disk_loses_nothing_acknowledged() {
    let mut server = Postgres::start();
    let mut pair = Pair::on(server.url());
    pair.create("hot");
    pair.click("hot", 5);
    let creating = Load::creating(&pair.api);
    creating.await_more(20);

    server.fill_disk();
    assert_eq!(pair.try_create("late").status, 500);
    eventually("PostgreSQL to complain", || server.log().contains("File too large"));
    pair.click("hot", 15);

    server.restart();
    creating.await_more(20);
    pair.redirect.wait_until_ready();
    creating.stop().assert_links_work_on(&pair.redirect);
    pair.assert_final_clicks("hot", 20);
}
