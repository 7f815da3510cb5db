//! `shorthop links list`

use serde::Serialize;
use shorthop_service::views::Link;
use shorthop_service::{LinkSearch, Operator};

use super::show::state;
use crate::output::{Format, inert, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only links whose code, title or destination contains this
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only this account's links
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    account: Option<String>,
    /// Only links on this short domain
    #[arg(long, value_name = "HOST", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    domain: Option<String>,
    /// Only links with this tag
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    tag: Option<String>,
    /// Only links in this state
    #[arg(long, value_name = "active|disabled|expired|scheduled")]
    state: Option<String>,
    /// Only links made since a time, a date, or an age such as 2h
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Which come first; clicks needs --account
    #[arg(long, value_name = "newest|clicks")]
    sort: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    link: &'a Link,
    owner: Option<&'a str>,
}

pub(super) async fn run(args: Args, operator: Operator<'_>) -> anyhow::Result<()> {
    let (mut search, mut list) = (LinkSearch::default(), args.format.list());
    [search.text, search.account, search.tag, search.state, search.since, search.sort] =
        [args.search, args.account, args.tag, args.state, args.since, args.sort]
            .map(Option::unwrap_or_default);
    search.domain = args.domain.unwrap_or_default();
    search.limit = Some(u32::MAX);
    loop {
        let page = operator.links(&search).await?;
        let rows = page.links.iter().map(|link| Row { link, owner: link.owner.as_deref() });
        list.extend(&rows.collect::<Vec<_>>(), describe)?;
        let Some(cursor) = page.next_cursor else { return list.end() };
        search.cursor = cursor;
    }
}

/// A name may hold spaces, so it comes last, where it moves no other column.
fn describe(&Row { link, owner }: &Row<'_>) -> String {
    let (Link { clicks, url, .. }, code) = (link, link.name());
    let owner = owner.map_or(String::new(), |name| format!("  {}", inert(name)));
    format!("{code:<12} {:<8} {clicks:>8}  {}  {url}{owner}", state(link), time(link.created_at))
}
