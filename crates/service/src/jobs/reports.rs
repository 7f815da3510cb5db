//! Following reported links, to find a listed domain that hides behind other redirects.

use shorthop_domain::{Cause, Destination};
use shorthop_storage::{Hold, ReportRecord};

use super::{TICK, repeat};
use crate::Shortener;
use crate::error::Result;
use crate::expand::last_page;

/// With a tick between batches, at most eight chains a second.
const REPORTS_PER_BATCH: u32 = 4;

pub(super) async fn keep_checking(shortener: &Shortener, enabled: bool) {
    if enabled {
        repeat("checking reports", TICK, || check_batch(shortener)).await;
    }
}

async fn check_batch(shortener: &Shortener) -> Result<()> {
    // A report is checked once, so it waits for the first attempt at each feed.
    if shortener.0.blocklist.current().feeds.iter().any(|feed| feed.checked_at.is_none()) {
        return Ok(());
    }
    let mut reports = shortener.store().unchecked_reports(REPORTS_PER_BATCH).await?;
    reports.dedup_by(|a, b| a.link == b.link && a.url == b.url);
    let checks = reports.iter().map(|report| async move {
        let finding = check(shortener, report).await?;
        Ok(shortener.store().record_finding(report, finding).await?)
    });
    futures_util::future::join_all(checks).await.into_iter().collect()
}

/// Disables the link if its chain ends on something listed or blocked, and says what was found.
async fn check(shortener: &Shortener, report: &ReportRecord) -> Result<String> {
    let Ok(destination) = Destination::parse_stored(&report.url) else {
        return Ok("is not a URL that can be followed".to_owned());
    };
    let chain = shortener.follow(destination.clone().into()).await?;
    let Some(end) = last_page(&chain) else { return Ok("ends on a private host".to_owned()) };
    let host = end.host();
    let causes = shortener.whole_policy().await?.policy.holds_due(host, Some(&end));
    for (cause, subject) in &causes {
        // Under a block it is that block's hold, which removing the block lifts.
        let cause = if *cause == Cause::Feed { Cause::Report } else { *cause };
        shortener
            .store()
            .hold(Hold::new(report.link, cause, subject), Some(destination.clone()))
            .await?;
    }
    Ok(match (causes.is_empty(), chain.reached()) {
        (false, _) => format!("ends on {host}, which is listed"),
        (true, true) => format!("ends on {host}, which is not listed"),
        (true, false) => format!("ends on {host}, which is not listed and served no page"),
    })
}
