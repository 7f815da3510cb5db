//! What adding or removing a rule will do to the links.
//!
//! It is worked out beforehand: once the rule has changed, a running server sweeps the same links,
//! and neither sweep can tell how many the other took.

use std::collections::{BTreeMap, HashMap, HashSet};

use shorthop_domain::{Action, Cause, Coverage, RuleKind};
use shorthop_storage::{Hold, HoldRow, LinkId, LinkRecord};

use crate::Shortener;
use crate::error::Result;
use crate::safety::SafetyPolicy;
use crate::sweep::holds_due;

#[derive(Default)]
pub(crate) struct Forecast {
    /// The links that gain or lose a hold, by the entry that their history gets.
    pub(crate) events: BTreeMap<(Action, Cause), Vec<LinkId>>,
    /// The links that get their first hold.
    pub(crate) disabled: HashSet<LinkId>,
    /// How many links lose their last.
    pub(crate) restored: u64,
    /// Holds that are lifted, and that no sweep would place again: those from a check, or a wave's.
    pub(crate) irreplaceable: Vec<HoldRow>,
}

impl Shortener {
    pub(crate) async fn forecast(
        &self,
        kind: RuleKind,
        subject: &Coverage,
        is_added: bool,
    ) -> Result<Forecast> {
        if kind == RuleKind::BlockAnonymous {
            return Ok(Forecast::default());
        }
        let lists = self.0.blocklist.refresh(self.store()).await?;
        let rule = (kind, subject.key());
        let others = self.store().rules().await?.into_iter().map(|it| (it.kind, it.key));
        let others = others.filter(|other| *other != rule);
        let with = others.clone().chain([rule.clone()]).collect();
        let with = SafetyPolicy { lists: lists.clone(), rules: with };
        let without = SafetyPolicy { lists, rules: others.collect() };
        let (before, after) = if is_added { (without, with) } else { (with, without) };
        if is_added == (kind == RuleKind::Block) {
            self.forecast_holds(subject.domain(), &before, &after).await
        } else {
            self.forecast_releases(&before, &after).await
        }
    }

    async fn forecast_holds(
        &self,
        domain: &str,
        before: &SafetyPolicy,
        after: &SafetyPolicy,
    ) -> Result<Forecast> {
        let (mut forecast, mut scan) = (Forecast::default(), self.store().scan_hosts(Some(domain)));
        while let Some(groups) = scan.next().await? {
            let hosts = groups.iter().flat_map(|(host, ids)| ids.iter().map(move |id| (*id, host)));
            let hosts: HashMap<LinkId, &String> = hosts.collect();
            for link in self.store().links(&Vec::from_iter(hosts.keys().copied())).await? {
                let due = |policy: &SafetyPolicy| {
                    let of_host = policy.holds_due(hosts[&link.id], None).into_iter();
                    let of_host =
                        of_host.map(|(cause, subject)| Hold::new(link.id, cause, subject));
                    HashSet::<Hold>::from_iter(of_host.chain(holds_due(&link, policy)))
                };
                for hold in due(after).difference(&due(before)) {
                    forecast.events.entry((Action::Held, hold.cause)).or_default().push(link.id);
                    forecast.disabled.extend((!link.held).then_some(link.id));
                }
            }
        }
        Ok(forecast)
    }

    async fn forecast_releases(
        &self,
        before: &SafetyPolicy,
        after: &SafetyPolicy,
    ) -> Result<Forecast> {
        let (mut forecast, mut last) = (Forecast::default(), None);
        let is_lifted = |hold: &Hold| before.upholds(hold) && !after.upholds(hold);
        loop {
            let holds = self.store().holds_after(last).await?;
            let Some(hold) = holds.last() else { return Ok(forecast) };
            last = Some(hold.link);
            let mut touched = Vec::new();
            for of_link in holds.chunk_by(|a, b| a.link == b.link) {
                if of_link.iter().any(is_lifted) {
                    touched.push(of_link[0].link);
                    forecast.restored += u64::from(!of_link.iter().any(|it| after.upholds(it)));
                }
            }
            let links: Vec<LinkRecord> = self.store().links(&touched).await?;
            let due: HashSet<Hold> = links.iter().flat_map(|it| holds_due(it, before)).collect();
            let rows = HoldRow::of_links(self.store(), &touched).await?;
            for row in rows.into_iter().filter(|row| is_lifted(&row.hold())) {
                forecast.events.entry((Action::Released, row.cause)).or_default().push(row.link);
                if !due.contains(&row.hold()) {
                    forecast.irreplaceable.push(row);
                }
            }
        }
    }
}
