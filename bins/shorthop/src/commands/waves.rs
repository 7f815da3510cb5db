//! `shorthop waves`

use shorthop_service::Operator;
use shorthop_service::views::{Wave, WaveEffect};

use super::arguments::strs;
use crate::output::{self, Format, counted, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the waves: open ones first, then the held and the released
    List(Format),
    /// Disable the keyless links made since each wave began, and refuse more
    Hold(Domains),
    /// Undo `hold`, or mark waves as harmless
    Release(Domains),
}

#[derive(clap::Args)]
pub(crate) struct Domains {
    /// The waves' domains
    #[arg(required_unless_present = "open", value_name = "DOMAIN")]
    domains: Vec<String>,
    /// Every wave that is neither held nor released
    #[arg(long, conflicts_with = "domains")]
    open: bool,
}

pub(crate) async fn run(command: Command, operator: Operator<'_>) -> anyhow::Result<()> {
    let (Domains { mut domains, open }, held) = match command {
        Command::List(format) => return format.all(&operator.waves(u32::MAX).await?, describe),
        Command::Hold(domains) => (domains, true),
        Command::Release(domains) => (domains, false),
    };
    if open {
        let waves = operator.waves(shorthop_service::MAX_SUBJECTS as u32).await?.into_iter();
        domains = waves.filter(Wave::is_open).map(|wave| wave.domain).collect();
        if domains.is_empty() {
            return output::line("No wave is open.");
        }
    }
    let effects = operator.set_waves_held(&strs(&domains), held).await?;
    effects.iter().try_for_each(|effect| output::line(confirmation(effect, held)))
}

fn describe(wave: &Wave) -> String {
    format!("{}  {:<8}  {:>7}  {}", time(wave.began_at), wave.state(), wave.links, wave.domain)
}

fn confirmation(WaveEffect { domain, changed, links }: &WaveEffect, held: bool) -> String {
    let links = counted(*links, "link");
    match (changed, held) {
        (true, true) => format!("Held {domain}, with {links}."),
        (true, false) => format!("Released {domain}, with {links}."),
        (false, true) => format!("{domain} was already held."),
        (false, false) => format!("{domain} was already released."),
    }
}
