//! `shorthop block` and `shorthop allow`

use shorthop_domain::RuleKind;
use shorthop_service::views::{Rule, RuleEffect};
use shorthop_service::{Operator, RuleForm};

use super::arguments::strs;
use crate::output::{self, Format, counted, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command<Subjects: clap::Args> {
    /// Add rules, and say how many links each changed
    Add(Subjects),
    /// Remove rules, and say how many links each changed
    Remove(Subjects),
    /// List the rules, newest first
    List(Format),
}

#[derive(clap::Args)]
pub(crate) struct Blocks {
    /// Domains, which cover their subdomains, or URLs
    #[arg(required = true, value_name = "SUBJECT")]
    subjects: Vec<String>,
    /// Cover every URL that begins so
    #[arg(long)]
    prefix: bool,
    /// Only refuse new links without a key; a subject may be a top-level domain
    #[arg(long)]
    anonymous: bool,
}

#[derive(clap::Args)]
pub(crate) struct Allows {
    /// Domains, which cover their subdomains
    #[arg(required = true, value_name = "SUBJECT")]
    subjects: Vec<String>,
}

pub(crate) async fn block(command: Command<Blocks>, operator: Operator<'_>) -> anyhow::Result<()> {
    let (Blocks { subjects, prefix, anonymous }, is_added) = match command {
        Command::Add(blocks) => (blocks, true),
        Command::Remove(blocks) => (blocks, false),
        Command::List(format) => return list(RuleKind::Block, format, operator).await,
    };
    let done = if is_added { "Blocked" } else { "Removed the block for" };
    for effect in change(RuleForm::block(prefix, anonymous), &subjects, is_added, operator).await? {
        let reach = Rule::reach_of(&effect.subject, prefix, anonymous);
        let links = if anonymous { String::new() } else { changed(&effect, is_added) };
        output::line(format_args!("{done} {} ({reach}).{links}", effect.subject))?;
    }
    Ok(())
}

pub(crate) async fn allow(command: Command<Allows>, operator: Operator<'_>) -> anyhow::Result<()> {
    let (Allows { subjects }, is_added) = match command {
        Command::Add(allows) => (allows, true),
        Command::Remove(allows) => (allows, false),
        Command::List(format) => return list(RuleKind::Allow, format, operator).await,
    };
    let done = if is_added { "Allowed" } else { "Removed the allow for" };
    for effect in change(RuleKind::Allow.into(), &subjects, is_added, operator).await? {
        let links = changed(&effect, !is_added);
        output::line(format_args!("{done} {} (with its subdomains).{links}", effect.subject))?;
    }
    Ok(())
}

async fn change(
    form: RuleForm,
    subjects: &[String],
    is_added: bool,
    operator: Operator<'_>,
) -> anyhow::Result<Vec<RuleEffect>> {
    Ok(match is_added {
        true => operator.add_rules(form, &strs(subjects)).await?,
        false => operator.remove_rules(form, &strs(subjects)).await?,
    })
}

async fn list(kind: RuleKind, format: Format, operator: Operator<'_>) -> anyhow::Result<()> {
    format.all(&operator.rules(kind).await?, |rule| {
        let flags = [(rule.prefix, "  --prefix"), (rule.anonymous, "  --anonymous")];
        let flags =
            String::from_iter(flags.into_iter().filter_map(|(is, flag)| is.then_some(flag)));
        format!("{}  {}{flags}", time(rule.created_at), rule.subject)
    })
}

fn changed(effect: &RuleEffect, disables: bool) -> String {
    let (verb, links) =
        if disables { ("Disabled", effect.disabled) } else { ("Restored", effect.restored) };
    format!(" {verb} {}.", counted(links, "link"))
}
