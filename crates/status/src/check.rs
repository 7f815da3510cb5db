//! One round of probes.

use futures_util::future::join_all;
use jiff::Timestamp;

use crate::{Component, Health, Probe};

#[derive(Debug)]
pub(crate) struct Check {
    /// When it began, so that a slow check still belongs to its own minute.
    pub(crate) at: Timestamp,
    /// Whether it makes its minute count as up.
    pub(crate) up: bool,
    pub(crate) components: Vec<Component>,
    faults: Vec<Option<String>>,
}

impl Check {
    pub(crate) async fn run(at: Timestamp, probes: &[Probe]) -> Self {
        let findings = join_all(probes.iter().map(Probe::run)).await;
        let results = || probes.iter().zip(&findings);
        let components = results().map(|(probe, finding)| Component {
            id: probe.id,
            name: probe.name,
            status: Health::of(finding.fault.is_none()),
            off: probe.is_off,
            listing: finding.listing,
        });
        Self {
            at,
            up: results().all(|(probe, finding)| finding.fault.is_none() || !probe.decides_uptime),
            components: components.collect(),
            faults: findings.into_iter().map(|finding| finding.fault).collect(),
        }
    }

    pub(crate) fn all_passed(&self) -> bool {
        self.faults.iter().all(Option::is_none)
    }

    /// Logs only what changed, so that a long outage is two lines.
    pub(crate) fn log_changes_since(&self, previous: Option<&Self>) {
        for (Component { id, .. }, fault) in self.components.iter().zip(&self.faults) {
            match (fault, previous.is_some_and(|check| check.failed(id))) {
                (Some(cause), false) => tracing::warn!(component = id, cause, "a probe failed"),
                (None, true) => tracing::info!(component = id, "a probe passes again"),
                _ => {}
            }
        }
    }

    fn failed(&self, id: &str) -> bool {
        self.components.iter().any(|it| it.id == id && it.status == Health::Degraded)
    }
}
