//! cargo-semver-checks, for each library crate of the release.
//!
//! Left to itself it would build every crate's dependencies apart, twice over. So rustdoc's JSON is
//! made here, once for each workspace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{cargo, released};

const AS_JSON: &str = "-Z unstable-options --output-format json --document-private-items \
    --document-hidden-items --cap-lints allow";

pub(super) fn check() -> Result<()> {
    cargo::run(&mut cargo::command(&["semver-checks", "--version"]))
        .context("run `cargo install --locked cargo-semver-checks`")?;
    let then = describe(&released::source()?, "released")?;
    let now = describe(cargo::root(), "current")?;

    let (mut checked, mut broken) = (0, Vec::new());
    for file in fs::read_dir(&then)? {
        let name = PathBuf::from(file?.file_name());
        let mut compare = cargo::command(&["semver-checks", "--release-type", "minor"]);
        compare.arg("--baseline-rustdoc").arg(then.join(&name));
        compare.arg("--current-rustdoc").arg(now.join(&name));
        checked += 1;
        if cargo::run(&mut compare).is_err() {
            broken.push(name.with_extension("").display().to_string());
        }
    }
    ensure!(checked > 0, "rustdoc described no crate in {}", then.display());
    ensure!(broken.is_empty(), "released items changed in {}", broken.join(", "));
    println!("All {checked} library crates keep their released items.");
    Ok(())
}

/// Makes a folder with a JSON file for each library crate of `workspace`.
fn describe(workspace: &Path, name: &str) -> Result<PathBuf> {
    let target = cargo::target().join("semver").join(name);
    // The file of a crate that has been removed must not stay to vouch for it.
    if target.join("doc").exists() {
        fs::remove_dir_all(target.join("doc"))?;
    }
    let mut doc = cargo::command(&["doc", "--workspace", "--lib", "--no-deps", "--locked"]);
    doc.current_dir(workspace).arg("--target-dir").arg(&target);
    cargo::run(doc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", AS_JSON))?;
    Ok(target.join("doc"))
}
