//! `shorthop links`

use shorthop_domain::{Action, Cause};
use shorthop_service::views::{Event, Link, LinkDetail};
use shorthop_service::{Caller, LinkSearch, NewLink, Operator, Shortener};

use crate::output::{self, Format, inert, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Shorten a URL and print the short link
    Create {
        /// Where the link leads
        url: String,
        /// A custom ending
        #[arg(long)]
        alias: Option<String>,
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
    List {
        /// Only links whose code or destination contains this
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Disable a link, and refuse its destination for new links
    Disable {
        /// Its code or its short URL
        code: String,
        /// Let the destination be shortened again
        #[arg(long)]
        only: bool,
    },
    /// Undo `disable`, and the result of a report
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
        Command::Create { url, alias, format } => {
            let wanted = NewLink::to(url).alias(alias.unwrap_or_default());
            let made = shortener.shorten(&Caller::operator(), wanted).await?.value;
            format.one(&made, |made| made.link.short_url.clone())
        }
        Command::Show { code, format } => format.one(&operator.link(&code).await?, describe),
        Command::List { search, format } => {
            list(operator, search.unwrap_or_default(), format).await
        }
        Command::Disable { code, only: true } => confirm(&operator.disable_only(&code).await?),
        Command::Disable { code, only: false } => {
            confirm(&operator.disable(&code).await?)?;
            output::line("Its destination is refused for new links until it is enabled.")
        }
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

pub(super) fn state(link: &Link) -> &'static str {
    link.standing.map_or("", |standing| standing.state.as_str())
}

async fn list(operator: Operator<'_>, text: String, format: Format) -> anyhow::Result<()> {
    let (mut search, mut list) = (LinkSearch::default(), format.list());
    (search.text, search.limit) = (text, Some(u32::MAX));
    loop {
        let page = operator.links(&search).await?;
        list.extend(&page.links, |link| {
            let Link { code, clicks, url, .. } = link;
            format!("{code:<12} {:<8} {clicks:>8}  {}  {url}", state(link), time(link.created_at))
        })?;
        let Some(cursor) = page.next_cursor else { return list.end() };
        search.cursor = cursor;
    }
}

fn confirm(detail: &LinkDetail) -> anyhow::Result<()> {
    output::line(format_args!("{} is {}.", detail.link.code, state_with_causes(detail)))
}

fn state_with_causes(detail: &LinkDetail) -> String {
    let causes: Vec<&str> = detail.held_by.iter().map(|&cause| who(cause)).collect();
    let by = if causes.is_empty() { "" } else { " by " };
    format!("{}{by}{}", state(&detail.link), causes.join(" and "))
}

fn describe(detail: &LinkDetail) -> String {
    let link = &detail.link;
    let fields = [
        ("Short URL", Some(link.short_url.clone())),
        ("Destination", Some(link.url.clone())),
        ("State", Some(state_with_causes(detail))),
        ("Clicks", Some(link.clicks.to_string())),
        ("Owner", detail.owner.as_deref().map(inert)),
        ("Expires", link.standing.and_then(|standing| standing.expires_at).map(time)),
        ("History", Some(format!("{}  created", time(link.created_at)))),
    ];
    let history = detail.history.iter().map(|event| ("", Some(happening(event))));
    let lines = fields
        .into_iter()
        .chain(history)
        .filter_map(|(name, value)| Some(format!("{name:<12} {}", value?)));
    lines.collect::<Vec<_>>().join("\n")
}

fn happening(event: &Event) -> String {
    let what = match event.action {
        Action::Held => "disabled",
        Action::Released => "released",
        Action::ExpiryChanged => "expiry changed",
        other => other.as_str(),
    };
    let colon = if event.detail.is_empty() { "" } else { ": " };
    format!("{}  {what} by {}{colon}{}", time(event.at), who(event.cause), inert(&event.detail))
}

fn who(cause: Cause) -> &'static str {
    match cause {
        Cause::Operator => "the operator",
        Cause::Block => "a block",
        Cause::Feed => "a feed",
        Cause::Report => "a report's check",
        Cause::Owner => "its owner",
        other => other.as_str(),
    }
}
