//! Counting new links, and finding the waves among them.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use shorthop_blocklist::tenant_domain;
use shorthop_domain::{Arrival, LastHour, Site, WaveRule, WaveState};
use shorthop_storage::{
    Activity, Arrivals, ChainChecks, HoldGroup, LinkId, Tally, WaveRecord, Waves,
};
use tokio::time::Instant;

use super::MINUTE;
use super::pacer::Pacer;
use crate::error::Result;
use crate::{JobOptions, Shortener};

/// For how long a domain that the operator has released cannot be a wave again.
const GRACE: SignedDuration = SignedDuration::from_hours(24);

/// The most open waves that are held in one go.
const HOLDS_PER_STEP: u32 = 1000;

/// A domain is among the busiest only with so many links in an hour. Most have fewer, and cost no row.
const BUSY: u64 = 3;

/// The job that finds waves. Only one runs on a database.
#[doc(hidden)]
#[derive(Debug)]
pub struct Watcher {
    shortener: Shortener,
    rule: WaveRule,
    is_automatic: bool,
    pacer: Pacer,
    /// `None` at first and after a failure, when it has to be read from the database.
    hour: Option<LastHour>,
    /// A minute, and at least how many old links the domains had that were looked at in it.
    established: (i64, HashMap<String, u64>),
    /// Since when, how many links there were, and how many of them without a key.
    minute: (Instant, u64, u64),
}

/// A busy domain's part in some new links.
struct Growth {
    /// With the earlier ones, if it has only now become busy.
    links: u64,
    latest: Arrival,
}

impl Watcher {
    pub fn new(shortener: &Shortener, options: &JobOptions) -> Self {
        Self {
            shortener: shortener.clone(),
            rule: WaveRule { least_links: options.wave_links.into() },
            is_automatic: options.auto_moderate,
            pacer: Pacer::default(),
            hour: None,
            established: Default::default(),
            minute: (Instant::now(), 0, 0),
        }
    }

    /// Deals with the links that have been made since the last call.
    pub async fn catch_up(&mut self) -> Result<()> {
        loop {
            let tally = Arrivals::of(self.shortener.store()).oldest().await?;
            let is_full = tally.as_ref().is_some_and(Tally::is_full);
            if let Some(tally) = tally {
                self.count(tally).await?;
            }
            if self.is_automatic {
                self.hold_open_waves().await?;
            }
            if !is_full {
                // Even in a quiet hour, senders are not kept for longer.
                self.hour.iter_mut().for_each(|hour| hour.move_to(self.shortener.store().now()));
                return Ok(());
            }
        }
    }

    /// Once a minute: how many links there were, and how many of them without a key.
    pub(super) fn take_minute(&mut self) -> Option<(u64, u64)> {
        let (_, links, keyless) = (self.minute.0.elapsed() >= MINUTE)
            .then(|| std::mem::replace(&mut self.minute, (Instant::now(), 0, 0)))?;
        Some((links, keyless))
    }

    async fn count(&mut self, mut tally: Tally) -> Result<()> {
        let store = &self.shortener.store().clone();
        let (arrivals, now) = (Arrivals::of(store), store.now());
        let mut hour = match self.hour.take() {
            Some(hour) => hour,
            None => arrivals.last_hour().await?,
        };
        hour.move_to(now);
        let busy = self.name_domains(add_all(&mut hour, &tally.keyless)).await?;
        tally.domains = busy.iter().map(|(domain, it)| (domain.clone(), it.links)).collect();
        self.find_waves(busy, &hour, &mut tally, now).await?;
        if self.is_automatic {
            self.pacer.begin(now, ChainChecks::of(store).length().await?);
            for arrival in &tally.keyless {
                match self.pacer.schedule(arrival.sender, arrival.site, now) {
                    Some(turn) => tally.chain_checks.push((LinkId(arrival.link), turn)),
                    None => drop(self.shortener.0.metrics.chains_skipped.inc()),
                }
            }
        }
        let (links, keyless, found) = (tally.links(), tally.keyless.len(), tally.new_waves.clone());
        arrivals.count(tally).await?;
        self.hour = Some(hour);
        self.minute.1 += links;
        self.minute.2 += keyless as u64;
        for wave in found {
            tracing::warn!(domain = wave.domain, links = wave.links, "found a wave");
        }
        Ok(())
    }

    /// Each domain's name is read from its latest link. If that has just been edited or erased, the
    /// domain waits for its next.
    async fn name_domains(&self, busy: HashMap<Site, Growth>) -> Result<Vec<(String, Growth)>> {
        let ids = Vec::from_iter(busy.values().map(|growth| growth.latest.link));
        let hosts = Activity::of(self.shortener.store()).hosts(&ids).await?;
        let named = busy.into_iter().filter_map(|(site, growth)| {
            let domain = tenant_domain(hosts.get(&growth.latest.link)?)?;
            (Site::of(domain) == site).then(|| (domain.to_owned(), growth))
        });
        Ok(named.collect())
    }

    /// A wave grows only while its domain reaches the rule. An open one that has not for an hour is
    /// over, so that holding it later spares the honest links since.
    async fn find_waves(
        &mut self,
        busy: Vec<(String, Growth)>,
        hour: &LastHour,
        tally: &mut Tally,
        now: Timestamp,
    ) -> Result<()> {
        let rule = self.rule;
        let reaching = busy.into_iter().filter_map(|(domain, growth)| {
            Some((domain, hour.reaching(growth.latest.site, rule)?, growth))
        });
        let reaching = Vec::from_iter(reaching);
        if reaching.is_empty() {
            return Ok(());
        }
        let domains = Vec::from_iter(reaching.iter().map(|(domain, ..)| domain.clone()));
        let known = Waves::of(self.shortener.store()).on(&domains).await?.into_iter();
        let going_on = known.filter(|wave| match wave.state {
            WaveState::Open => now.duration_since(wave.last_at) < WaveRule::WINDOW,
            WaveState::Released => now.duration_since(wave.changed_at) < GRACE,
            _ => true,
        });
        let going_on = HashSet::<String>::from_iter(going_on.map(|wave| wave.domain));
        for (domain, links, growth) in reaching {
            if going_on.contains(&domain) {
                tally.grown_waves.push((domain, growth.links, growth.latest));
            } else if !self.is_established(&domain, links, now).await? {
                let mut links = hour.of_site(growth.latest.site);
                let links = rule.since_last_lull(&mut links);
                tally.new_waves.push(WaveRecord {
                    domain,
                    state: WaveState::Open,
                    links: links.len() as u64,
                    began_at: links.first().map_or(now, Arrival::at),
                    last_at: links.last().map_or(now, Arrival::at),
                    changed_at: now,
                });
            }
        }
        Ok(())
    }

    /// Whether a domain has at least as many old links as `new` ones.
    async fn is_established(&mut self, domain: &str, new: u64, now: Timestamp) -> Result<bool> {
        let minute = now.as_second().div_euclid(60);
        if self.established.0 != minute {
            self.established = (minute, HashMap::new());
        }
        let old = self.established.1.entry(domain.to_owned()).or_default();
        if *old < new {
            // With room to grow, so that a busy site's links are not counted every second.
            *old = Activity::of(self.shortener.store()).established(domain, 2 * new).await?;
        }
        Ok(*old >= new)
    }

    /// One that ended before automatic moderation was switched on is left to the operator. So is
    /// one with only a few links since its lull, such as two readers' after one person's long list.
    async fn hold_open_waves(&self) -> Result<()> {
        let store = self.shortener.store();
        let mut open = Waves::of(store).list(WaveState::Open, HOLDS_PER_STEP).await?;
        open.retain(|wave| store.now().duration_since(wave.last_at) < WaveRule::WINDOW);
        open.retain(|wave| wave.links >= self.rule.least_gust());
        for WaveRecord { domain, .. } in self.shortener.without_allowed(open).await? {
            let group = HoldGroup::Wave(domain.clone(), tenant_domain);
            if let Some(disabled) = store.editor(None).set_held(group, true).await? {
                tracing::warn!(domain, disabled, "held a wave");
            }
        }
        Ok(())
    }
}

/// Says which sites are busy.
fn add_all(hour: &mut LastHour, arrivals: &[Arrival]) -> HashMap<Site, Growth> {
    let mut busy = HashMap::new();
    for &arrival in arrivals {
        if let Some(links @ BUSY..) = hour.add(arrival) {
            let growth = busy.entry(arrival.site).or_insert(Growth { links: 0, latest: arrival });
            growth.links += if links == BUSY { BUSY } else { 1 };
            if arrival.at_ms >= growth.latest.at_ms {
                growth.latest = arrival;
            }
        }
    }
    busy
}
