//! `shorthop stats`

use std::io::{Write, stdout};
use std::pin::pin;

use anyhow::anyhow;
use futures_util::TryStreamExt;
use shorthop_service::input::ReportFilter;
use shorthop_service::views::{Count, Stats};
use shorthop_service::{Operator, Shortener};

use crate::output::{Format, counted, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One link's code or short URL; without it, all of the account's links
    #[arg(conflicts_with_all = ["tag", "domain", "csv"])]
    code: Option<String>,
    /// Whose links
    #[arg(long, value_name = "NAME")]
    account: String,
    /// The first day, in UTC; without this and --to, all time
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// The last day, in UTC
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// Only links with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only links on this short domain
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,
    /// Print a spreadsheet, with a row for each link
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    format: Format,
}

pub(crate) async fn run(
    args: Args,
    shortener: &Shortener,
    operator: Operator<'_>,
) -> anyhow::Result<()> {
    let caller = operator.acting_for(&args.account).await?;
    let [from, to, tag, domain] =
        [args.from, args.to, args.tag, args.domain].map(Option::unwrap_or_default);
    if let Some(code) = args.code {
        let stats = shortener.stats(&caller, &code, &from, &to).await?.value;
        let urls = stats.destinations.as_deref().unwrap_or_default();
        return args.format.one(&stats, |stats| describe(stats, ("Destinations", urls)));
    }
    let filter = ReportFilter { from, to, tag, domain };
    if !args.csv {
        let report = shortener.account_stats(&caller, &filter).await?.value;
        return args.format.one(&report, |it| describe(&it.stats, ("Busiest links", &it.links)));
    }
    let (first, rest) = shortener.account_report(&caller, &filter).await?.value.into_pieces();
    let (mut next, mut rest) = (Some(first), pin!(rest));
    while let Some(piece) = next {
        stdout().write_all(&piece)?;
        next = rest.try_next().await.map_err(|cause| anyhow!("the report broke off: {cause}"))?;
    }
    Ok(())
}

fn describe(stats: &Stats, last: (&str, &[Count])) -> String {
    let lists: [(&str, &[Count]); 7] = [
        ("Days", &stats.days),
        ("Referrers", &stats.referrers),
        ("Countries", &stats.countries),
        ("Devices", &stats.devices),
        ("Systems", &stats.systems),
        ("Browsers", &stats.browsers),
        last,
    ];
    let (clicks, bots) = (counted(stats.clicks, "click"), counted(stats.bots, "visit"));
    let mut text = format!("{clicks}, and {bots} by bots");
    for (title, counts) in lists.into_iter().filter(|(_, counts)| !counts.is_empty()) {
        text += &format!("\n\n{title}");
        text.extend(counts.iter().map(|it| format!("\n{:>10}  {}", it.clicks, inert(&it.key))));
    }
    text
}
