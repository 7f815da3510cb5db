//! `shorthop block` and `shorthop allow`

use shorthop_domain::RuleKind;
use shorthop_service::Operator;
use shorthop_service::views::RuleEffect;

use crate::output::{self, Format, counted, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a rule, and say how many links that changed
    Add {
        /// A domain, which covers its subdomains; or, for a block, one URL
        subject: String,
    },
    /// Remove a rule, and say how many links that changed
    Remove {
        /// The domain or URL
        subject: String,
    },
    /// List the rules, newest first
    List(Format),
}

pub(crate) async fn run(
    kind: RuleKind,
    command: Command,
    operator: Operator<'_>,
) -> anyhow::Result<()> {
    let is_block = kind == RuleKind::Block;
    match command {
        Command::Add { subject } => {
            let done = if is_block { "Blocked" } else { "Allowed" };
            confirm(done, &operator.add_rule(kind, &subject).await?, is_block)
        }
        Command::Remove { subject } => {
            let done = format!("Removed the {kind} for");
            confirm(&done, &operator.remove_rule(kind, &subject).await?, !is_block)
        }
        Command::List(format) => format.all(&operator.rules(kind).await?, |rule| {
            format!("{}  {}", time(rule.created_at), rule.subject)
        }),
    }
}

fn confirm(done: &str, effect: &RuleEffect, disables: bool) -> anyhow::Result<()> {
    let scope = if effect.is_domain { "with its subdomains" } else { "this URL only" };
    let (verb, links) =
        if disables { ("Disabled", effect.disabled) } else { ("Restored", effect.restored) };
    output::line(format_args!(
        "{done} {} ({scope}). {verb} {}.",
        effect.subject,
        counted(links, "link")
    ))
}
