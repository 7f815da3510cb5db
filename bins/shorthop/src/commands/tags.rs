//! `shorthop tags`

use shorthop_service::{Operator, Shortener};

use super::arguments::caller_for;
use crate::output::{self, Format, counted, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// Whose tags; without it, those of the links that have no owner
    #[arg(long, global = true, value_name = "NAME")]
    account: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the tags by name, each with the number of its links
    List(Format),
    /// Rename a tag on all its links; under another tag's name, the two become one
    Rename { tag: String, name: String },
    /// Take a tag off all its links
    Remove { tag: String },
}

pub(crate) async fn run(
    args: Args,
    shortener: &Shortener,
    operator: Operator<'_>,
) -> anyhow::Result<()> {
    let caller = caller_for(operator, args.account).await?;
    match args.command {
        Command::List(format) => {
            let (mut list, mut cursor) = (format.list(), Some(String::new()));
            while let Some(next) = cursor {
                let page = shortener.tags(&caller, &next).await?.value;
                list.extend(&page.tags, |tag| format!("{:>8}  {}", tag.links, inert(&tag.name)))?;
                cursor = page.next_cursor;
            }
            list.end()
        }
        Command::Rename { tag, name } => {
            let tag = shortener.rename_tag(&caller, &tag, &name).await?.value;
            output::line(format_args!("{} is on {}.", inert(&tag.name), counted(tag.links, "link")))
        }
        Command::Remove { tag } => {
            shortener.remove_tag(&caller, &tag).await?;
            output::line(format_args!("No link has {} any more.", inert(&tag)))
        }
    }
}
