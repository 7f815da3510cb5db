//! The page that the console opens on, and holding or releasing waves from it.

use askama::Template;
use shorthop_service::Operator;
use shorthop_service::views::{Hour, Overview, Wave};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::wording::counted;
use crate::{place, wording};

/// Of those that have been dealt with. The others are folded away.
const WAVES_IN_VIEW: usize = 5;

#[derive(Template)]
#[template(path = "console/overview.html")]
struct Page<'a> {
    req: &'a PageRequest<'a>,
    overview: &'a Overview,
    open: Vec<&'a Wave>,
    decided: Vec<&'a Wave>,
    /// The most links in one hour.
    peak: u64,
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let overview = &req.shortener().operator(&req.caller)?.overview().await?;
    let (open, decided) = overview.waves.iter().partition(|wave| wave.is_open());
    let peak = overview.hours.iter().map(total).max().unwrap_or(0);
    Ok(req.page("Overview", &Page { req, overview, open, decided, peak }))
}

/// Acts on the waves that the form names, and on none that were found since.
pub(super) async fn set_held(
    req: &PageRequest<'_>,
    operator: Operator<'_>,
    held: bool,
) -> Result<Done, Problem> {
    let domains = Vec::from_iter(req.form.get("domains").split_whitespace());
    let mut effects = operator.set_waves_held(&domains, held).await?;
    effects.retain(|effect| effect.changed);
    let (done, links) = (Done::to(req.here()), effects.iter().map(|effect| effect.links).sum());
    let what = match &effects[..] {
        [] => {
            let state = if held { "held" } else { "released" };
            return Ok(done.warning(format!("Nothing changed: that was already {state}.")));
        }
        [only] => only.domain.clone(),
        _ => counted(effects.len() as u64, "wave"),
    };
    let verb = if held { "Held" } else { "Released" };
    Ok(done.saying(format!("{verb} {what}, with {}.", counted(links, "link"))))
}

impl Page<'_> {
    /// In hundredths of the chart, rounded up so that a single link still shows.
    fn height(&self, links: u64) -> u64 {
        links.saturating_mul(100).div_ceil(self.peak.max(1))
    }

    fn open_waves(&self) -> String {
        counted(self.open.len() as u64, "open wave")
    }

    fn hold_all(&self) -> String {
        format!("Hold all {}", self.open.len())
    }

    fn sum(&self, of: fn(&Hour) -> u64) -> u64 {
        self.overview.hours.iter().map(of).sum()
    }
}

fn total(hour: &Hour) -> u64 {
    hour.keyless + hour.keyed
}

fn keyless(hour: &Hour) -> u64 {
    hour.keyless
}

fn domains(waves: &[&Wave]) -> String {
    Vec::from_iter(waves.iter().map(|wave| wave.domain.as_str())).join(" ")
}

fn links_in(waves: &[&Wave]) -> u64 {
    waves.iter().map(|wave| wave.links).sum()
}
