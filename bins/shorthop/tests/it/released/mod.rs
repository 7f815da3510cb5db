//! What a release promised still holds: its data opens, and its interfaces are all there.
//!
//! Each folder under `tests/released` was recorded from one release. Add a folder for a new
//! release; never change one.

mod commands;
mod data_1;
mod data_2;
mod descriptions;
mod examples;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shorthop_testkit::{Program, Settings, TestDatabase};

/// A file such as `1/key.txt`.
fn released(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(file)
}

fn text_of(file: &str) -> String {
    fs::read_to_string(released(file)).unwrap()
}

fn with_sqlite_file(file: &str) -> Settings {
    let settings = Settings::new();
    fs::copy(released(file), settings.folder().join("shorthop.db")).unwrap();
    settings
}

fn with_postgres_dump(db: &TestDatabase, file: &str) -> Settings {
    let psql = Program::POSTGRES.path().canonicalize().unwrap().with_file_name("psql");
    let mut load = Command::new(psql);
    load.env_clear().args([db.url(), "--set=ON_ERROR_STOP=1", "--file"]);
    let loaded = load.arg(released(file)).output().unwrap();
    assert!(loaded.status.success(), "{}", String::from_utf8_lossy(&loaded.stderr));
    Settings::new().set("database-url", db.url())
}

fn with_export(db: &TestDatabase, file: &str) -> Settings {
    let settings = Settings::new().set("database-url", db.url());
    settings.cli(&["import", released(file).to_str().unwrap()]);
    settings
}

/// The text of a released file. Where there is none yet, `RECORD_RELEASE=1` makes it of `current`.
fn recorded(file: &str, current: &str) -> String {
    let path = released(file);
    if std::env::var_os("RECORD_RELEASE").is_some() && !path.exists() {
        fs::write(&path, current).unwrap();
    }
    text_of(file)
}
