//! The last release, checked out and built under `target/`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::cargo;

pub(crate) const COMMIT: &str = "73d53ab";

/// The folder with the release's source.
pub(crate) fn source() -> Result<PathBuf> {
    let folder = cargo::target().join("released").join(COMMIT);
    if !folder.exists() {
        fs::create_dir_all(cargo::target().join("released"))?;
        // It gets its name only when it is whole.
        let partial = tempfile::tempdir_in(cargo::target().join("released"))?;
        let archive = tempfile::NamedTempFile::new()?;
        let mut git = Command::new("git");
        git.current_dir(cargo::root()).args(["archive", COMMIT, "--output"]).arg(archive.path());
        cargo::run(&mut git).context("the clone needs its history: run `git fetch --unshallow`")?;
        let mut tar = Command::new("tar");
        cargo::run(tar.arg("-xf").arg(archive.path()).arg("-C").arg(partial.path()))?;
        fs::rename(partial.keep(), &folder)?;
    }
    Ok(folder)
}

/// The folder with the release's optimised binaries.
pub(crate) fn binaries() -> Result<PathBuf> {
    let source = source()?;
    let mut build = cargo::command(&["build", "--release", "--locked", "--target-dir", "target"]);
    cargo::run(build.current_dir(&source))?;
    Ok(source.join("target/release"))
}
