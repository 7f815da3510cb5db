//! What a release promised still holds: its data opens, and its interfaces are all there.
//!
//! Each folder under `tests/released` was recorded from one release. Add a folder for a new
//! release; never change one.

mod commands;
mod data;
mod descriptions;
mod examples;

use std::path::{Path, PathBuf};

fn released(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/1").join(file)
}

/// The text of a released file. Where there is none yet, `RECORD_RELEASE=1` makes it of `current`.
fn recorded(file: &str, current: &str) -> String {
    let path = released(file);
    if std::env::var_os("RECORD_RELEASE").is_some() && !path.exists() {
        std::fs::write(&path, current).unwrap();
    }
    std::fs::read_to_string(path).unwrap()
}
