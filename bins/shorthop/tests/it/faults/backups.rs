//! The backup and restore procedures of docs/operations.md, step by step.

use std::fs;
use std::path::Path;
use std::process::Command;

use shorthop_testkit::{Program, TestDatabase};

use super::load::{CLIENTS, Load};
use super::pair::Pair;

#[test]
fn sqlite_is_backed_up_under_load_and_restored_after_a_crash() {
    let db = TestDatabase::sqlite();
    let (live, folder) = (Path::new(db.url()), Path::new(db.url()).parent().unwrap());
    let (copy, aside) = (folder.join("copy.db"), folder.join("aside"));
    let back_up = |pair: &Pair| drop(pair.api.cli(&["backup", copy.to_str().unwrap()]));
    let restore = || {
        fs::create_dir(&aside).unwrap();
        for name in ["shorthop.db", "shorthop.db-wal", "shorthop.db-shm"] {
            fs::rename(folder.join(name), aside.join(name)).unwrap();
        }
        fs::copy(&copy, live).unwrap();
    };
    lose_and_restore(&db, back_up, restore);
}

#[test]
fn postgres_is_dumped_under_load_and_restored() {
    let db = TestDatabase::postgres();
    let home = shorthop_testkit::Settings::new();
    let run = |tool: &str, arguments: &[&str]| {
        let tool = Program::POSTGRES.path().canonicalize().unwrap().with_file_name(tool);
        let mut command = Command::new(tool);
        command.current_dir(home.folder()).args(["--dbname", db.url()]).args(arguments);
        assert!(command.status().unwrap().success());
    };
    lose_and_restore(
        &db,
        |_| run("pg_dump", &["--format=custom", "--file=shorthop.dump"]),
        || run("pg_restore", &["--clean", "--single-transaction", "shorthop.dump"]),
    );
}

fn lose_and_restore(db: &TestDatabase, back_up: impl FnOnce(&Pair), restore: impl FnOnce()) {
    let mut pair = Pair::on(db.url());
    pair.create("kept");
    pair.click("kept", 7);
    pair.await_clicks("kept", 7);
    let load = Load::creating(&pair.api);
    load.await_more(10 * CLIENTS);
    let acknowledged = load.successes();
    back_up(&pair);
    load.stop().all(201);

    pair.create("later");
    pair.api.cli(&["links", "disable", "kept"]);
    pair.api.kill();
    pair.redirect.kill();
    restore();
    pair.api.restart();
    pair.redirect.restart();

    assert_eq!((pair.status("kept"), pair.status("later")), (302, 404));
    assert!(pair.api.cli(&["links", "list"]).lines().count() as u64 > acknowledged);
    pair.create("later");
    pair.click("kept", 1);
    pair.assert_final_clicks("kept", 8);
}
