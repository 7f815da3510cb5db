//! Following one reported link, to find a listed domain that hides behind other redirects.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use futures_util::stream::FuturesUnordered;
use shorthop_domain::{Cause, Destination, Route};
use shorthop_expander::{Chain, Expander, HopError};
use shorthop_storage::{Hold, LinkId, ReportRecord};
use tokio::sync::Semaphore;

use super::{FIRST_TRY_SLOTS, SLOW_SLOTS};
use crate::Shortener;
use crate::error::Result;
use crate::expand::{BROWSER_REDIRECTS, StopAt, pages_of};
use crate::safety::SafetyPolicy;

/// Marking many reports takes a database connection for a while.
const RECORDINGS_AT_ONCE: usize = 2;

pub(super) struct Checker {
    shortener: Shortener,
    /// Not the one for `/expand`, which visitors could keep busy.
    expander: Expander,
    /// The slots that are left when each check has one. Routes and fallbacks share them.
    further_chains: Semaphore,
    recordings: Semaphore,
}

impl Checker {
    pub(super) fn new(shortener: &Shortener) -> Self {
        Self {
            shortener: shortener.clone(),
            expander: shortener.0.expander.set_apart(BROWSER_REDIRECTS),
            further_chains: Semaphore::new(Expander::SLOTS - FIRST_TRY_SLOTS - SLOW_SLOTS),
            recordings: Semaphore::new(RECORDINGS_AT_ONCE),
        }
    }

    pub(super) async fn report(&self, id: i64) -> Result<Option<ReportRecord>> {
        Ok(self.shortener.store().reports_by_id(&[id]).await?.pop().map(|(_, report)| report))
    }

    pub(super) async fn policy_for(
        &self,
        reports: impl Iterator<Item = &ReportRecord>,
    ) -> Result<SafetyPolicy> {
        self.shortener.listings_for(&Vec::from_iter(reports.filter_map(destination))).await
    }

    /// Disables the link if its own destination is listed or blocked, and says what was found.
    pub(super) async fn decide_at_once(
        &self,
        report: &ReportRecord,
        policy: &SafetyPolicy,
    ) -> Result<Option<String>> {
        self.disable_if_listed(report.link, destination(report).as_slice(), policy).await
    }

    /// Disables the link if any hop of any of its chains is listed or blocked, and says what was
    /// found. Whoever reported it may have taken any route, or the fallback.
    pub(super) async fn follow(&self, report: &ReportRecord) -> Result<String> {
        let Some(start) = destination(report) else {
            return Ok("is not a URL that can be followed".to_owned());
        };
        let mut further = self.further_pages(report).await?;
        further.retain(|page| *page != start);
        let chains =
            [start].into_iter().chain(further).enumerate().map(|(index, start)| async move {
                let _slot = if index > 0 { self.further_chains.acquire().await.ok() } else { None };
                let chain =
                    self.shortener.follow(&self.expander, start.into(), StopAt::Listed).await;
                chain.map(|chain| (index, chain))
            });
        // All at once, so that a slow chain cannot shield a listed one.
        let (mut chains, mut findings) = (FuturesUnordered::from_iter(chains), BTreeMap::new());
        while let Some((index, chain)) = chains.try_next().await? {
            let pages = Vec::from_iter(pages_of(&chain).flatten());
            let policy = self.shortener.listings_for(&pages).await?;
            if let Some(listed) = self.disable_if_listed(report.link, &pages, &policy).await? {
                return Ok(listed);
            }
            findings.insert(index, describe_unlisted(&chain));
        }
        let mut findings = Vec::from_iter(findings.into_values());
        findings.dedup();
        Ok(findings.join("; another of its URLs "))
    }

    /// The routes and the fallback that the link had when it was reported, and those that it has.
    async fn further_pages(&self, report: &ReportRecord) -> Result<Vec<Destination>> {
        let (store, mut pages) = (self.shortener.store(), Vec::new());
        let Some(link) = store.links(&[report.link]).await?.pop() else { return Ok(pages) };
        let then = link.option_urls_since(store, report.created_at).await?;
        let then = then.iter().map(String::as_str).take(Route::MAX_PER_LINK + 1);
        for url in then.chain(link.options.urls().map(|(_, url)| url)) {
            pages.extend(Destination::parse_stored(url).ok().filter(|page| !pages.contains(page)));
        }
        Ok(pages)
    }

    pub(super) async fn record(&self, report: &ReportRecord, finding: String) -> Result<()> {
        let _turn = self.recordings.acquire().await;
        Ok(self.shortener.store().record_finding(report, finding).await?)
    }

    /// New links may not lead to the first of `pages` meanwhile.
    async fn disable_if_listed(
        &self,
        link: LinkId,
        pages: &[Destination],
        policy: &SafetyPolicy,
    ) -> Result<Option<String>> {
        let Some(page) = pages.iter().find(|page| policy.refuses(page)) else { return Ok(None) };
        for (cause, subject) in policy.holds_due(page.host(), Some(page)) {
            // Under a block it is that block's hold, which removing the block lifts.
            let cause = if cause == Cause::Feed { Cause::Report } else { cause };
            let hold = Hold::new(link, cause, subject);
            self.shortener.store().hold(hold, pages.first().cloned()).await?;
        }
        Ok(Some(format!("leads to {}, which is listed", page.host())))
    }
}

fn destination(report: &ReportRecord) -> Option<Destination> {
    Destination::parse_stored(&report.url).ok()
}

/// Only a chain that was seen to its end is called "not listed".
fn describe_unlisted(chain: &Chain) -> String {
    let (Some(last), Some(Some(end))) = (chain.hops().last(), pages_of(chain).last()) else {
        return "ends on a private host".to_owned();
    };
    let host = end.host();
    let why = match last.error() {
        Some(HopError::BlockedAddress) => "has a private address",
        Some(HopError::UnsupportedPort) => "is asked for on a port other than 80 and 443",
        Some(HopError::Unreachable) => "gave no usable answer",
        None if chain.truncated() => "redirects more often than is followed",
        None if last.is_redirect() => "redirects to no web address that can be followed",
        None if chain.reached() => return format!("ends on {host}, which is not listed"),
        None => return format!("ends on {host}, which is not listed and served no page"),
    };
    format!("was cut off at {host}, which {why}; its end is unknown")
}
