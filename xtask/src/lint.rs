//! `cargo xtask lint`: everything that can be checked without running the code.

use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{cargo, layering};

/// Runs every check, the quick ones first, and reports all that failed.
pub(crate) fn run() -> Result<()> {
    let checks =
        [formatting, layering::check, crate::ruff::check, javascript, clippy, documentation];
    let failures: Vec<_> =
        checks.iter().filter_map(|check| check().err()).map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), "lint failed:\n{}", failures.join("\n"));
    Ok(())
}

fn formatting() -> Result<()> {
    cargo::run(&mut cargo::command(&["fmt", "--all", "--check"]))
}

/// Types, ESLint and Prettier, for the site's assets and the browser tests.
fn javascript() -> Result<()> {
    let folder = cargo::root().join("bins/shorthop/tests/browser");
    let npm = |arguments| cargo::run(Command::new("npm").args(arguments).current_dir(&folder));
    npm(["install", "--no-save"])
        .and_then(|()| npm(["run", "lint"]))
        .context("the JavaScript checks, which need nodejs and npm")
}

fn clippy() -> Result<()> {
    let mut clippy = cargo::command(&["clippy", "--workspace", "--all-targets", "--keep-going"]);
    cargo::run(clippy.args(["--", "--deny", "warnings"]))
}

/// With the examples, dependencies have the features that clippy has already checked them with.
fn documentation() -> Result<()> {
    let flags = env::var("RUSTDOCFLAGS").unwrap_or_default() + " --deny warnings";
    let mut doc = cargo::command(&["doc", "--workspace", "--no-deps", "--keep-going"]);
    cargo::run(doc.args(["--lib", "--bins", "--examples"]).env("RUSTDOCFLAGS", flags))
}
