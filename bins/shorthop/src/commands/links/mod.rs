//! `shorthop links`

mod erase;
mod fields;
mod list;
pub(super) mod show;

use anyhow::ensure;
use shorthop_domain::Cause;
use shorthop_service::input::{self, LinkRequest};
use shorthop_service::views::LinkDetail;
use shorthop_service::{Operator, Shortener};

use self::fields::Fields;
use self::show::{describe, state_with_causes};
use super::arguments::{caller_for, strs};
use crate::output::{self, Format, counted, inert};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Shorten a URL and print the short link
    Create {
        /// Where the link leads
        url: String,
        /// A custom ending
        #[arg(long)]
        alias: Option<String>,
        /// The branded domain that it is on
        #[arg(long, value_name = "HOST")]
        domain: Option<String>,
        /// The account that owns it, whose allowance is not spent
        #[arg(long, value_name = "NAME")]
        account: Option<String>,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        format: Format,
    },
    /// Show a link, with its history
    Show {
        /// Its code or its short URL
        code: String,
        #[command(flatten)]
        format: Format,
    },
    /// List links in every state, newest first
    List(list::Args),
    /// Change any link, owned or not, and show it
    Edit {
        /// Its code or its short URL
        code: String,
        /// Where it is to lead
        #[arg(long)]
        url: Option<String>,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        format: Format,
    },
    /// Give links to an account, with their labels and statistics
    Transfer {
        /// Their codes or short URLs
        #[arg(required = true, value_name = "CODE")]
        codes: Vec<String>,
        /// The account's name
        #[arg(long, value_name = "ACCOUNT")]
        to: String,
    },
    /// Disable links, and refuse their destinations for new links
    Disable {
        /// Their codes or short URLs
        #[arg(required = true, value_name = "CODE")]
        codes: Vec<String>,
        /// Let the destinations be shortened again
        #[arg(long)]
        only: bool,
        /// Why, for their history, which only the operator sees
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// Add a note to a link's history, which only the operator sees
    Note {
        /// Its code or its short URL
        code: String,
        /// Up to 1,000 characters
        text: String,
    },
    /// Remove all of a link but its code, for good
    Erase(erase::Args),
    /// Undo `disable`, and the result of a report or a wave
    Enable {
        /// Its code or its short URL
        code: String,
        /// Undo its owner's deletion too, as after a leaked key
        #[arg(long)]
        deleted: bool,
    },
}

pub(crate) async fn run(
    command: Command,
    shortener: &Shortener,
    operator: Operator<'_>,
) -> anyhow::Result<()> {
    match command {
        Command::Create { url, alias, domain, account, fields, format } => {
            let [alias, domain] = [alias, domain].map(Option::unwrap_or_default);
            let pairs = [("url", url), ("alias", alias), ("domain", domain)];
            let wanted: LinkRequest = input::from_form(pairs.into_iter().chain(fields.pairs()))?;
            let caller = caller_for(operator, account).await?;
            let made = shortener.shorten(&caller, wanted.into()).await?.value;
            if !made.created {
                eprintln!("note: this link existed, and is left as it was");
            }
            format.one(&made, |made| made.link.short_url.clone())
        }
        Command::Show { code, format } => format.one(&operator.link(&code).await?, describe),
        Command::List(args) => list::run(args, operator).await,
        Command::Edit { code, url, fields, format } => {
            let pairs =
                Vec::from_iter(url.map(|url| ("url", url)).into_iter().chain(fields.pairs()));
            ensure!(!pairs.is_empty(), "say what to change, such as --url; --help lists the flags");
            format.one(&operator.edit(&code, input::from_form(pairs)?).await?, describe)
        }
        Command::Transfer { codes, to } => {
            let moved = counted(operator.transfer(&codes, &to).await?, "link");
            output::line(format_args!("Gave {moved} to {}.", inert(&to)))
        }
        Command::Disable { codes, only, note } => {
            let details =
                operator.disable_all(&strs(&codes), only, &note.unwrap_or_default()).await?;
            details.iter().try_for_each(confirm)?;
            match &details[..] {
                _ if only || details.iter().all(LinkDetail::is_erased) => Ok(()),
                [_] => {
                    output::line("Its destination is refused for new links until it is enabled.")
                }
                _ => output::line(
                    "Their destinations are refused for new links until they are enabled.",
                ),
            }
        }
        Command::Note { code, text } => output::line(format_args!(
            "Noted on {}.",
            operator.note(&code, &text).await?.link.name()
        )),
        Command::Erase(args) => erase::run(args, operator).await,
        Command::Enable { code, deleted } => {
            if deleted {
                operator.undelete(&code).await?;
            }
            let detail = operator.enable(&code).await?;
            confirm(&detail)?;
            if detail.held_by.contains(&Cause::Owner) {
                output::line("--deleted undoes its owner's deletion too.")?;
            }
            Ok(())
        }
    }
}

fn confirm(detail: &LinkDetail) -> anyhow::Result<()> {
    output::line(format_args!("{} is {}.", detail.link.name(), state_with_causes(detail)))
}
