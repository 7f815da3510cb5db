//! `cargo xtask release-check`: the checks against the last release that need its source or its
//! binaries. Those that need only its recorded data are ordinary tests.

mod semver;
mod upgrade;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::{cargo, released};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to check; everything unless given
    parts: Vec<Part>,
    /// Upgrade to the programs in this folder, rather than build them for release
    #[arg(long, value_name = "DIR")]
    binaries: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Every library crate still has its released items (needs cargo-semver-checks)
    Semver,
    /// A rolling upgrade on PostgreSQL under load fails no request and loses nothing
    Upgrade,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    parts.iter().try_for_each(|part| match part {
        Part::Semver => semver::check(),
        Part::Upgrade => {
            upgrade::check(&options.binaries.clone().map_or_else(cargo::build_release, Ok)?)
        }
    })?;
    println!("The check against {} passed.", released::COMMIT);
    Ok(())
}
