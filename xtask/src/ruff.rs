//! Linting the Python checks with a pinned ruff, which is installed under `target/` on first use.

use std::process::Command;

use anyhow::{Context, Result};

use crate::cargo;

pub(crate) fn check() -> Result<()> {
    let (lints, formatting) = (ruff(&["check"]), ruff(&["format", "--check"]));
    lints.and(formatting).context("ruff, which needs python3-venv")
}

fn ruff(arguments: &[&str]) -> Result<()> {
    let mut python = Command::new("python3");
    python.current_dir(cargo::root().join("bins/shorthop/tests/python"));
    python.args(["pinned.py", "requirements-lint.txt"]).arg(cargo::root().join("target/tmp/ruff"));
    cargo::run(python.args(["-m", "ruff"]).args(arguments).arg("--no-cache"))
}
