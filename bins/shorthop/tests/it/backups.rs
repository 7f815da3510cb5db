//! `--backup-dir`.

use std::fs::{self, File};
use std::net::TcpListener;
use std::time::SystemTime;

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use shorthop_testkit::{Metrics, Settings, TestDatabase, eventually};

use crate::cli::{fails, on, run, serve};
use crate::moderation::receive;

const OLD: [&str; 6] = [
    "notes.txt",
    "shorthop-2020-01-01.db",
    "shorthop-2020-01-02.db",
    "shorthop-2020-01-02.db.gz",
    "shorthop-2020-01-03.db.0badf00d.partial",
    "shorthop-2999-01-01.db",
];

fn with_old_files(settings: Settings) -> Settings {
    fs::create_dir(settings.folder().join("copies")).unwrap();
    for name in OLD {
        let file = File::create(settings.folder().join("copies").join(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    run(&settings, "links create example.com --alias kept");
    settings.set("backup-dir", "copies").set("backup-keep", "2")
}

fn files(settings: &Settings) -> Vec<String> {
    let entries = fs::read_dir(settings.folder().join("copies")).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn today_s_copy_works_and_only_the_oldest_of_our_own_go() {
    let (settings, metrics) = Metrics::offered_by(with_old_files(Settings::new()));
    let _server = serve(&settings);
    eventually("the backup", || metrics.read("backup_timestamp_seconds") > 0);
    let mut names = files(&settings);
    let copy = names.remove(3);
    assert_eq!(names, [OLD[0], OLD[2], OLD[3], OLD[5]]);
    assert_eq!(metrics.read("backup_failing"), 0);
    assert!(
        run(&settings, &format!("links list --database-url copies/{copy}")).starts_with("kept")
    );
}

#[test]
fn a_copy_that_fails_its_check_is_told_of_and_displaces_none() {
    let hook = TcpListener::bind("127.0.0.1:0").unwrap();
    hook.set_nonblocking(true).unwrap();
    let settings = with_old_files(Settings::new()).set("backup-keep", "1");
    let settings = settings.set("notify-url", format!("http://{}/", hook.local_addr().unwrap()));
    let (settings, metrics) = Metrics::offered_by(settings);
    // An index that no longer matches its table, which a copy takes over as it is.
    let damage = "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 2); CREATE INDEX i ON t (a); \
        PRAGMA writable_schema = on; UPDATE sqlite_schema SET sql = 'CREATE INDEX i ON t (b)' WHERE name = 'i'";
    let file = settings.folder().join("shorthop.db").display().to_string();
    SqliteConnection::establish(&file).unwrap().batch_execute(damage).unwrap();

    let _server = serve(&settings);
    let (_, message) = receive(&hook, 200);
    assert!(message["text"].as_str().unwrap().contains("backup of the database failed"));
    assert!(message["backup_error"].as_str().unwrap().contains("integrity check"), "{message}");
    assert_eq!(metrics.read("backup_failing"), 1);
    assert_eq!(files(&settings), [OLD[0], OLD[1], OLD[2], OLD[3], OLD[5]]);
}

#[test]
fn postgres_is_refused_rather_than_left_without_backups() {
    let db = TestDatabase::postgres();
    let settings = on(&db).set("status-probe-url", "http://127.0.0.1:1");
    fails(&settings, "serve --listen 127.0.0.1:0 --backup-dir copies", "use pg_dump");
}
