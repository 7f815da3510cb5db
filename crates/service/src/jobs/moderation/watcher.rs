//! Counting new links, and finding the waves among them.

use jiff::{SignedDuration, Timestamp};
use shorthop_blocklist::tenant_domain;
use shorthop_domain::{WaveRule, WaveState};
use shorthop_storage::{
    Activity, Arrival, Arrivals, ChainChecks, HoldGroup, RuleBook, Tally, WaveRecord, Waves,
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

/// The job that finds waves. Only one runs on a database.
#[doc(hidden)]
#[derive(Debug)]
pub struct Watcher {
    shortener: Shortener,
    rule: WaveRule,
    is_automatic: bool,
    pacer: Pacer,
    /// The domains whose links have been counted, but not yet judged.
    unjudged: Vec<String>,
    /// Since when, how many links there were, and how many of them without a key.
    minute: (Instant, u64, u64),
}

impl Watcher {
    pub fn new(shortener: &Shortener, options: &JobOptions) -> Self {
        Self {
            shortener: shortener.clone(),
            rule: WaveRule { least_links: options.wave_links.into() },
            is_automatic: options.auto_moderate,
            pacer: Pacer::default(),
            unjudged: Vec::new(),
            minute: (Instant::now(), 0, 0),
        }
    }

    /// Deals with the links that have been made since the last call.
    pub async fn catch_up(&mut self) -> Result<()> {
        loop {
            self.find_waves().await?;
            let arrivals = Arrivals::of(self.shortener.store()).oldest().await?;
            if !arrivals.is_empty() {
                self.count(&arrivals).await?;
                self.find_waves().await?;
            }
            if self.is_automatic {
                self.hold_open_waves().await?;
            }
            if arrivals.len() < Arrivals::STEP {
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

    async fn count(&mut self, arrivals: &[Arrival]) -> Result<()> {
        let store = self.shortener.store();
        let keyless = Vec::from_iter(arrivals.iter().filter(|it| it.sender.is_some()));
        let hosts = Vec::from_iter(keyless.iter().map(|it| it.host.as_str()));
        let rules = RuleBook::of(store).on_hosts(&hosts).await?;
        let (mut tally, now) = (Tally::default(), store.now());
        if self.is_automatic {
            self.pacer.begin(now, ChainChecks::of(store).length().await?);
        }
        for arrival in arrivals {
            let domain = tenant_domain(&arrival.host);
            tally.add(arrival, domain.filter(|_| !rules.allows(&arrival.host)));
            if let Some(sender) = arrival.sender.filter(|_| self.is_automatic) {
                match self.pacer.schedule(sender, domain.unwrap_or(&arrival.host), now) {
                    Some(due) => tally.follow(arrival.link, due),
                    None => drop(self.shortener.0.metrics.chains_skipped.inc()),
                }
            }
        }
        let domains = tally.domains();
        Arrivals::of(store).count(tally).await?;
        self.unjudged = domains;
        self.minute.1 += arrivals.len() as u64;
        self.minute.2 += keyless.len() as u64;
        Ok(())
    }

    async fn find_waves(&mut self) -> Result<()> {
        if self.unjudged.is_empty() {
            return Ok(());
        }
        let store = self.shortener.store();
        let (activity, now) = (Activity::of(store), store.now());
        for wave in Waves::of(store).on(&self.unjudged).await? {
            if wave.state != WaveState::Released || now.duration_since(wave.changed_at) < GRACE {
                self.unjudged.retain(|domain| *domain != wave.domain);
            }
        }
        for (domain, links) in activity.reaching(&self.unjudged, self.rule).await? {
            if activity.established(&domain, links).await? < links
                && let Some(wave) = self.describe(domain, now).await?
                && Waves::of(store).add(wave.clone()).await?
            {
                tracing::warn!(domain = wave.domain, links = wave.links, "found a wave");
            }
        }
        self.unjudged.clear();
        Ok(())
    }

    /// `None` if its counts have been erased meanwhile.
    async fn describe(&self, domain: String, now: Timestamp) -> Result<Option<WaveRecord>> {
        let mut bursts = Activity::of(self.shortener.store()).bursts(&domain).await?;
        let bursts = self.rule.since_last_lull(&mut bursts);
        let span = bursts.first().zip(bursts.iter().map(|burst| burst.last).max());
        Ok(span.map(|(first, last_at)| WaveRecord {
            domain,
            state: WaveState::Open,
            links: bursts.iter().map(|burst| burst.links).sum(),
            began_at: first.first,
            last_at,
            changed_at: now,
        }))
    }

    /// One that ended before automatic moderation was switched on is left to the operator.
    async fn hold_open_waves(&self) -> Result<()> {
        let store = self.shortener.store();
        let mut open = Waves::of(store).list(WaveState::Open, HOLDS_PER_STEP).await?;
        open.retain(|wave| store.now().duration_since(wave.last_at) < WaveRule::WINDOW);
        for WaveRecord { domain, .. } in self.shortener.without_allowed(open).await? {
            let group = HoldGroup::Wave(domain.clone());
            if let Some(disabled) = store.editor(None).set_held(group, true).await? {
                tracing::warn!(domain, disabled, "held a wave");
            }
        }
        Ok(())
    }
}
