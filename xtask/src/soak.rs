//! `cargo xtask soak`: two nodes of each kind under load and random faults, and then an audit.

pub(crate) mod audit;
pub(crate) mod cluster;
mod fault;
pub(crate) mod ledger;
pub(crate) mod load;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use self::cluster::Cluster;
use self::fault::Fault;
use self::ledger::Ledger;
use self::load::Load;
use crate::cargo;

const GRANTS: &str = include_str!("../../docs/deploy/redirect-grants.sql");
const PROBLEMS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How long the load and the faults go on
    #[arg(long, default_value_t = 60)]
    seconds: u32,
    /// Decides which faults come, and in what order
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The most operations a second, from all clients together
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// Take the three programs from this folder, rather than build them for release
    #[arg(long, value_name = "DIR")]
    binaries: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let binaries = options.binaries.clone().map_or_else(cargo::build_release, Ok)?;
    for name in ["shorthop", "api-server", "redirect-server"] {
        ensure!(binaries.join(name).is_file(), "{} holds no {name}", binaries.display());
    }
    let mut cluster = Cluster::start(&binaries, GRANTS);
    let load = Load::start(&cluster, Ledger::default(), options.seed, options.rate);

    let (mut rng, mut faults) = (StdRng::seed_from_u64(options.seed), BTreeMap::new());
    let began = Instant::now();
    while began.elapsed().as_secs() < options.seconds.into() {
        thread::sleep(Duration::from_millis(rng.random_range(2000..5000)));
        let fault = Fault::random(&mut rng);
        eprintln!("{:>5} s  {fault}", began.elapsed().as_secs());
        fault.inflict(&mut cluster, &load);
        *faults.entry(fault.kind).or_insert(0) += 1;
    }

    println!("Faults: {faults:?}");
    finish(cluster, load.stop())
}

/// Stops the nodes, and holds the database against what the clients were told.
pub(crate) fn finish(mut cluster: Cluster, mut ledger: Ledger) -> Result<()> {
    let found = cluster.inspect_and_stop(&mut ledger);
    let (summary, problems) = audit::audit(&ledger, &found);
    println!("Replies: {:?}\n{summary}", ledger.replies);
    problems.iter().take(PROBLEMS_SHOWN).for_each(|problem| println!("  {problem}"));
    if !problems.is_empty() {
        eprintln!("{}", cluster.logs());
    }
    ensure!(problems.is_empty(), "the audit found {} problems", problems.len());
    println!("The audit passed.");
    Ok(())
}
