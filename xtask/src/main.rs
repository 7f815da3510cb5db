//! Shorthop's development commands, run as `cargo xtask <command>`.

mod bench;
mod cargo;
mod layering;
mod lint;
mod optional;
mod ruff;
mod test;

use clap::Parser;

/// Shorthop's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Check formatting, layering, clippy's lints and the documentation
    Lint,
    /// Run every test whose outside programs are installed
    Test(test::Options),
    /// Measure speed and memory, beside nginx (needs Linux, two cores, wrk and nginx)
    Bench(bench::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Lint => lint::run(),
        Command::Test(options) => test::run(&options),
        Command::Bench(options) => bench::run(&options),
    }
}
