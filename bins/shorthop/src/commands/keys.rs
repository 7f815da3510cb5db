//! `shorthop keys`

use shorthop_domain::{ApiKey, Tier};
use shorthop_service::Operator;

use crate::output::{self, Format, counted, inert, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make an account and print its key
    Create {
        /// What to call the account
        #[arg(long)]
        name: String,
        /// Its limits; admin has none, and opens the console
        #[arg(long, value_name = "free|team|admin", default_value = "free")]
        tier: Tier,
    },
    /// Replace an account's key and print the new one; the account keeps its links
    Rotate { name: String },
    /// List the accounts
    List(Format),
    /// Stop an account's key from working; its links keep redirecting
    Revoke { name: String },
    /// Disable all of an account's links, and refuse its key
    Suspend { name: String },
    /// Undo `suspend`
    Resume { name: String },
}

pub(crate) async fn run(command: Command, operator: Operator<'_>) -> anyhow::Result<()> {
    match command {
        Command::Create { name, tier } => show_once(&operator.create_account(&name, tier).await?),
        Command::Rotate { name } => show_once(&operator.rotate_key(&name).await?),
        Command::List(format) => format.all(&operator.accounts().await?, |account| {
            let state = match account {
                _ if account.suspended => "suspended",
                _ if account.revoked => "revoked",
                _ => "active",
            };
            format!(
                "{}  {:<5}  {state:<7}  {}",
                time(account.created_at),
                account.tier,
                inert(&account.name)
            )
        }),
        Command::Revoke { name } => {
            operator.revoke_key(&name).await?;
            output::line(format_args!("Revoked the key of {}.", inert(&name)))
        }
        Command::Suspend { name } => set_suspended(operator, &name, true).await,
        Command::Resume { name } => set_suspended(operator, &name, false).await,
    }
}

async fn set_suspended(operator: Operator<'_>, name: &str, is_on: bool) -> anyhow::Result<()> {
    let (links, name) = (operator.set_suspended(name, is_on).await?, inert(name));
    output::line(match (links.map(|links| counted(links, "link")), is_on) {
        (Some(links), true) => format!("Suspended {name}, with {links}."),
        (Some(links), false) => format!("Resumed {name}, with {links}."),
        (None, true) => format!("{name} was already suspended."),
        (None, false) => format!("{name} was not suspended."),
    })
}

fn show_once(key: &ApiKey) -> anyhow::Result<()> {
    eprintln!("This key is not stored, and cannot be shown again:");
    output::line(key.reveal())
}
