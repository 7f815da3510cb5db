//! `cargo xtask soak`: two nodes of each kind under load, faults and a greedy client, and then an
//! audit.

mod audit;
mod clocks;
pub(crate) mod cluster;
pub(crate) mod database;
mod episode;
mod failover;
mod fault;
mod greedy;
mod jobs;
pub(crate) mod ledger;
pub(crate) mod load;
mod namespace;
mod receiver;
pub(crate) mod variant;
mod webhooks;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};

use self::clocks::Clocks;
use self::cluster::Cluster;
use self::database::{Database, Engine};
use self::fault::{Kind, Planner};
use self::greedy::Greedy;
use self::jobs::JobCheck;
use self::ledger::{CHANGE_ARRIVES, Ledger};
use self::load::Load;
use self::variant::Variant;
use self::webhooks::WebhookCheck;
use crate::cargo;

const GRANTS: &str = include_str!("../../docs/deploy/redirect-grants.sql");
const PROBLEMS_SHOWN: usize = 30;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What the nodes run on
    #[arg(long, value_enum, default_value_t = Engine::Postgres)]
    database: Engine,
    /// How long the load and the faults go on
    #[arg(long, default_value_t = 60)]
    seconds: u32,
    /// Decides which faults come, and in what order
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The most operations a second, from all honest clients together
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rate: u32,
    /// Only these faults, rather than all that the database can have
    #[arg(long, value_enum, value_delimiter = ',', value_name = "FAULTS")]
    only: Vec<Kind>,
    /// Take the three programs from this folder, rather than build them for release
    #[arg(long, value_name = "DIR")]
    binaries: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut planner = Planner::new(options.database, &options.only, options.seed)?;
    let clocks = Clocks::new()?;
    let binaries = options.binaries.clone().map_or_else(cargo::build_release, Ok)?;
    for name in ["shorthop", "api-server", "redirect-server"] {
        ensure!(binaries.join(name).is_file(), "{} holds no {name}", binaries.display());
    }
    if !namespace::is_entered() {
        return namespace::run_again(options.binaries.is_none().then_some(&*binaries));
    }
    namespace::furnish()?;
    let database = Database::start(options.database);
    let mut cluster = Cluster::start(&binaries, database, GRANTS, options.rate, Some(clocks));
    cluster.clocks.iter().for_each(|clocks| clocks.try_out(&cluster.nodes[0]));
    let mut ledger = Ledger::default();
    let greedy = Greedy::prepare(&cluster)?;
    let jobs = JobCheck::prepare(&cluster, &mut ledger)?;
    let webhooks = WebhookCheck::prepare(&cluster)?;
    cluster.operator.cli(&["domains", "add", variant::DOMAIN, "--account", "soak"]);
    thread::sleep(CHANGE_ARRIVES);
    let greedy = greedy.start()?;
    let load = Load::start(&cluster, ledger, &Variant::ALL, options.seed, options.rate);

    let (began, mut faults) = (Instant::now(), BTreeMap::new());
    while began.elapsed().as_secs() < options.seconds.into() {
        thread::sleep(planner.calm());
        let planned = planner.episode();
        let names = Vec::from_iter(planned.iter().map(ToString::to_string));
        eprintln!("{:>5} s  {}", began.elapsed().as_secs(), names.join(" + "));
        webhooks.change_a_link(&cluster);
        episode::run(&planned, &mut cluster, &load);
        // At once, since a later restart could mend what a wrong clock froze.
        if planned.iter().any(|fault| fault.kind.moves_a_clock()) {
            let complaint = jobs.run(&cluster);
            load.ledger().wrongs.extend(complaint);
        }
        planned.iter().for_each(|fault| *faults.entry(fault.kind).or_insert(0) += 1);
    }
    thread::sleep(planner.calm());

    let mut ledger = load.stop();
    println!("Faults: {faults:?}");
    greedy.stop();
    ledger.wrongs.extend(jobs.run(&cluster));
    ledger.wrongs.extend(jobs.check_history(&cluster));
    let may_repeat = faults.contains_key(&Kind::Failover);
    ledger.wrongs.extend(webhooks.audit(&cluster, may_repeat));
    finish(cluster, ledger)
}

/// Stops the nodes, and holds the database against what the clients were told.
pub(crate) fn finish(mut cluster: Cluster, mut ledger: Ledger) -> Result<()> {
    let found = cluster.inspect_and_stop(&mut ledger);
    let (summary, problems) = audit::audit(&ledger, &found);
    if !problems.is_empty() {
        eprintln!("{}", cluster.logs());
    }
    println!("Replies: {:?}\n{summary}", ledger.replies);
    problems.iter().take(PROBLEMS_SHOWN).for_each(|problem| println!("  {problem}"));
    ensure!(problems.is_empty(), "the audit found {} problems", problems.len());
    println!("The audit passed.");
    Ok(())
}
