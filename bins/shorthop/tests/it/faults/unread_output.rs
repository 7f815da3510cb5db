//! A command whose output is not being read, as under a pager.

use std::io::Read;
use std::process::Stdio;

use diesel::RunQueryDsl;
use diesel::dsl::sql;
use diesel::sql_types::Integer;
use shorthop_testkit::{TestDatabase, eventually, on_each_database};

use super::pair::{settings, sqlite_after};

const LINKS: usize = 6000;

on_each_database!(holds_no_snapshot_and_loses_nothing);

async fn holds_no_snapshot_and_loses_nothing(db: TestDatabase) {
    let settings = settings(db.url());
    // Several pages of records, and more bytes than an export keeps in memory.
    let padding = "x".repeat(400);
    let urls: Vec<_> = (0..LINKS).map(|n| format!("https://example.com/{padding}/{n}")).collect();
    std::fs::write(settings.folder().join("urls.txt"), urls.join("\n")).unwrap();
    settings.cli(&["import", "urls.txt"]);

    for (round, arguments) in [&["export"][..], &["links", "list"]].into_iter().enumerate() {
        let mut command = settings.command("shorthop");
        let mut child = command.args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let (mut pipe, mut output) = (child.stdout.take().unwrap(), String::new());
        pipe.read_exact(&mut [0]).unwrap();

        settings.cli(&["keys", "create", "--name", &format!("later{round}")]);
        eventually("the snapshot to end", || !has_snapshot(&db));
        assert!(child.try_wait().unwrap().is_none());

        pipe.read_to_string(&mut output).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(output.lines().filter(|line| line.contains(&padding)).count(), LINKS);
    }
}

fn has_snapshot(db: &TestDatabase) -> bool {
    if db.port().is_some() {
        let open = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() \
            AND application_name = 'shorthop' AND xact_start IS NOT NULL";
        return !db.sql(open).is_empty();
    }
    // The first column says whether a reader kept the log from being emptied.
    let busy = sql::<Integer>("PRAGMA wal_checkpoint(TRUNCATE)");
    busy.get_result::<i32>(&mut sqlite_after(db, "PRAGMA busy_timeout = 0")).unwrap() == 1
}
