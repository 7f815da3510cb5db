//! `shorthop reports`

use shorthop_service::Operator;
use shorthop_service::views::{Report, ReportedLink};

use super::links::show::state;
use crate::output::{self, Format, counted, inert, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the links that have open reports, most reported first
    List(Format),
    /// Take a link's reports off the list
    Dismiss {
        /// The number that the list gives it
        id: i64,
    },
}

pub(crate) async fn run(command: Command, operator: Operator<'_>) -> anyhow::Result<()> {
    match command {
        Command::List(format) => format.all(&operator.reports(u32::MAX).await?, describe),
        Command::Dismiss { id } => output::line(format_args!(
            "Dismissed {}.",
            counted(operator.dismiss(id).await?, "report")
        )),
    }
}

fn describe(ReportedLink { id, count, link, reports, .. }: &ReportedLink) -> String {
    let mut heading = format!(
        "{id}: {} ({}, {}) {}",
        link.name(),
        state(link),
        counted(*count, "report"),
        link.url
    );
    heading.extend(link.link_options().urls().map(|(_, url)| format!("\n    or {url}")));
    let line = |report: &Report| {
        let reason = if report.reason.is_empty() {
            "(no reason given)".to_owned()
        } else {
            inert(&report.reason)
        };
        let then = if report.url == link.url {
            String::new()
        } else {
            format!(" [then led to {}]", report.url)
        };
        format!("\n    {}  {reason}{then}", time(report.created_at))
    };
    let finding = reports.iter().find_map(|report| report.finding.as_deref());
    let finding = finding
        .map_or(String::new(), |finding| format!("\n    The redirect chain {}.", inert(finding)));
    heading + &finding + &reports.iter().map(line).collect::<String>()
}
