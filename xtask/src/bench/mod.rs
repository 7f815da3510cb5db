//! `cargo xtask bench`: every figure in docs/performance.md.
//!
//! The server has the first core and wrk the second. Absolute rates drift, so each is set beside
//! nginx's from the same minutes.

mod browser;
mod campaigns;
mod creates;
mod databases;
mod domains;
mod guesses;
mod h2load;
mod lists;
mod nginx;
mod redirects;
mod release;
mod report;
mod reports;
mod seed;
mod sweep;
mod transfer;
mod usage;
mod visits;
mod wrk;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use shorthop_testkit::Settings;

use crate::cargo;

/// Pins a command to the server's core.
const ON_SERVER_CORE: [&str; 3] = ["taskset", "-c", "0"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to measure; everything unless given
    parts: Vec<Part>,
    /// The length of a run, which should span several of the 7-second folds of clicks
    #[arg(long, default_value_t = 21)]
    seconds: u32,
    /// How many runs each median is taken over
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Use the binaries in this folder instead of building them
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
    /// In `release`, compare with the binaries in this folder instead of the last release's
    #[arg(long, value_name = "FOLDER")]
    against: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Visits that each open a connection, over HTTP and HTTPS
    Visits,
    /// Redirects on open connections and memory, with 100,000 links on SQLite and PostgreSQL
    Redirects,
    /// Redirects with ten million links, beside those with 100,000
    Large,
    /// Redirects with 10,000 branded domains, beside those with none
    Domains,
    /// Redirects with routes, forwarding and GeoIP, and those of a capped link
    Campaigns,
    /// Redirects while passwords are guessed, beside those without
    Guesses,
    /// Reports over 100,000 links and ten million clicks, on SQLite and PostgreSQL
    Reports,
    /// Durable creates on SQLite and PostgreSQL
    Creates,
    /// Import and export
    Transfer,
    /// Listing and searching a million links, on SQLite and PostgreSQL
    Lists,
    /// Serving while a feed disables a tenth of a million links
    #[value(alias = "million")]
    Sweep,
    /// The CPU time of redirects and creates, beside the last release's
    Release,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if options.binaries.is_none() {
        cargo::build_release()?;
    }
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    parts.iter().try_for_each(|part| match part {
        Part::Visits => visits::run(options),
        Part::Redirects => redirects::beside_nginx(options),
        Part::Large => redirects::with_ten_million(options),
        Part::Domains => domains::run(options),
        Part::Campaigns => campaigns::run(options),
        Part::Guesses => guesses::run(options),
        Part::Reports => reports::run(options),
        Part::Creates => creates::run(options),
        Part::Transfer => transfer::run(options),
        Part::Lists => lists::run(options),
        Part::Sweep => sweep::run(options),
        Part::Release => release::run(options),
    })
}

impl Options {
    /// A fresh folder, and default settings but for the limits.
    fn settings(&self) -> Settings {
        let built = || cargo::target().join("release");
        Settings::new()
            .binaries_in(self.binaries.clone().unwrap_or_else(built))
            .set("rate-limits", "off")
    }
}
