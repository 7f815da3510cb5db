//! Shorthop's development commands, run as `cargo xtask <command>`.

mod bench;
mod cargo;
mod dist;
mod install;
mod layering;
mod lint;
mod optional;
mod release_check;
mod released;
mod ruff;
mod soak;
mod test;

use clap::Parser;

/// Shorthop's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Check formatting, layering, clippy's lints and the documentation
    Lint,
    /// Run four nodes under load, faults and a greedy client, then audit the links, clicks and webhooks
    Soak(soak::Options),
    /// Run every test whose outside programs are installed
    Test(test::Options),
    /// Measure speed and memory, beside nginx (needs Linux, two cores, wrk, h2load and nginx)
    Bench(bench::Options),
    /// Make an archive of the binaries, completions and units, with checksums (needs GNU tar)
    Dist(dist::Options),
    /// Package the crates, install the binaries from the packages and from git, and try them
    InstallCheck(install::Options),
    /// Check the library crates and a rolling upgrade against the last release
    ReleaseCheck(release_check::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Lint => lint::run(),
        Command::Soak(options) => soak::run(&options),
        Command::Test(options) => test::run(&options),
        Command::Bench(options) => bench::run(&options),
        Command::Dist(options) => dist::run(&options),
        Command::InstallCheck(options) => install::run(&options),
        Command::ReleaseCheck(options) => release_check::run(&options),
    }
}
