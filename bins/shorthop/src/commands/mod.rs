//! The operator's commands. They work on the database directly, while servers run.

mod arguments;
pub(crate) mod database;
mod domains;
mod export;
mod import;
mod keys;
mod links;
mod members;
mod reports;
mod rules;
mod signups;
mod spool;
mod stats;
mod tags;
mod waves;
mod webhooks;

use std::path::{Path, PathBuf};

use shorthop_node::Instance;
use shorthop_service::{Caller, Shortener};

use self::database::IfAbsent;
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create, find, change, disable, enable and erase links
    #[command(subcommand)]
    Links(links::Command),
    /// List, rename and remove tags
    Tags(tags::Args),
    /// Show the clicks on an account's links, or print them as a spreadsheet
    Stats(stats::Args),
    /// Work through abuse reports
    #[command(subcommand)]
    Reports(reports::Command),
    /// See floods of spam, and hold or release each as one
    #[command(subcommand)]
    Waves(waves::Command),
    /// Block domains or URLs, for existing links as well as new ones
    #[command(subcommand)]
    Block(rules::Command<rules::Blocks>),
    /// Allow domains that a blocklist feed lists by mistake
    #[command(subcommand)]
    Allow(rules::Command<rules::Allows>),
    /// Issue and revoke API keys, and suspend accounts
    #[command(subcommand)]
    Keys(keys::Command),
    /// Invite, list, remove and erase the people who sign in to an account
    #[command(subcommand)]
    Members(members::Command),
    /// Add, test and remove an account's webhooks, and see their deliveries
    #[command(subcommand)]
    Webhooks(webhooks::Command),
    /// Approve and reject requests for an account
    #[command(subcommand)]
    Signups(signups::Command),
    /// Add, change and remove branded short domains
    #[command(subcommand)]
    Domains(domains::Command),
    /// Bring in links from another shortener, a list of URLs, or a Shorthop export
    Import(import::Args),
    /// Write the whole database, or a spreadsheet of its links, to standard output
    Export(export::Args),
    /// Copy an SQLite database, while it is in use, to a new file
    Backup {
        /// The copy, which must not exist yet
        file: PathBuf,
    },
}

impl Command {
    fn if_absent(&self) -> IfAbsent {
        match self {
            Self::Export(_) | Self::Backup { .. } => IfAbsent::Fail,
            Self::Import(args) if args.dry_run || args.check => IfAbsent::MakeNothing,
            Self::Import(args) if args.account.is_some() || args.domain.is_some() => {
                IfAbsent::MakeNoFile
            }
            Self::Import(_)
            | Self::Links(links::Command::Create { account: None, domain: None, .. })
            | Self::Domains(domains::Command::Add { .. })
            | Self::Keys(keys::Command::Create { .. })
            | Self::Block(rules::Command::Add { .. })
            | Self::Allow(rules::Command::Add { .. }) => IfAbsent::Create,
            _ => IfAbsent::MakeNoFile,
        }
    }
}

pub(crate) async fn run(instance: &Instance, command: Command) -> anyhow::Result<()> {
    let installed = Path::new(database::INSTALLED_SETTINGS);
    let (store, _scratch) = database::open(instance, command.if_absent(), installed).await?;
    let shortener = Shortener::builder(store, instance.short_base()?).build().await?;
    let caller = Caller::operator();
    let operator = shortener.operator(&caller)?;
    match command {
        Command::Links(command) => links::run(command, &shortener, operator).await,
        Command::Tags(args) => tags::run(args, &shortener, operator).await,
        Command::Stats(args) => stats::run(args, &shortener, operator).await,
        Command::Reports(command) => reports::run(command, operator).await,
        Command::Waves(command) => waves::run(command, operator).await,
        Command::Block(command) => rules::block(command, operator).await,
        Command::Allow(command) => rules::allow(command, operator).await,
        Command::Keys(command) => keys::run(command, &shortener, operator).await,
        Command::Members(command) => members::run(command, instance, &shortener, operator).await,
        Command::Webhooks(command) => webhooks::run(command, &shortener, operator).await,
        Command::Signups(command) => signups::run(command, operator).await,
        Command::Domains(command) => domains::run(command, shortener.store(), operator).await,
        Command::Import(args) => import::run(args, &shortener, operator).await,
        Command::Export(args) => export::run(args, &shortener).await,
        Command::Backup { file } => {
            shortener.store().backup(&file).await?;
            output::line(format_args!("Copied {} to {}.", shortener.store(), file.display()))
        }
    }
}
