//! The jobs that only one node runs, and the lease under which each does.

use std::time::Duration;

use shorthop_storage::{Contender, Retention, Rollup, Store};
use tokio::time::sleep;

use super::feeds::Feeds;
use super::{JobOptions, TICK, moderation, reports, retention, sweeps, watched, webhooks};
use crate::Shortener;

/// A node of the first release may hold this one, so newer jobs have leases of their own.
const LEASE: &str = "jobs";
const MODERATION_LEASE: &str = "moderation";
const WEBHOOK_LEASE: &str = "webhooks";

const ROLLUP_TICK: Duration = Duration::from_secs(10);

pub(super) async fn lead(shortener: &Shortener, holder: i64, feeds: &Feeds, options: &JobOptions) {
    let note_leader = || shortener.0.job_health.note_leader();
    let mut contender = Contender::new(shortener.store(), LEASE, holder, &note_leader);
    loop {
        let jobs = Box::pin(async {
            tokio::join!(
                feeds.keep_fresh(),
                sweeps::keep_swept(shortener),
                reports::keep_checking(shortener, options.check_reports),
                retention::keep_forgetting(shortener, options),
                watched(shortener, "summing clicks", ROLLUP_TICK, || async {
                    Ok(Rollup::of(shortener.store()).complete().await?)
                }),
            )
        });
        lead_once(shortener, &mut contender, jobs).await;
    }
}

pub(super) async fn lead_moderation(shortener: &Shortener, holder: i64, options: &JobOptions) {
    let mut contender = Contender::new(shortener.store(), MODERATION_LEASE, holder, &|| ());
    loop {
        lead_once(shortener, &mut contender, Box::pin(moderation::run(shortener, options))).await;
        shortener.0.metrics.backlog.store(None);
    }
}

pub(super) async fn lead_webhooks(shortener: &Shortener, holder: i64, options: &JobOptions) {
    if !options.send_webhooks {
        return;
    }
    let mut contender = Contender::new(shortener.store(), WEBHOOK_LEASE, holder, &|| ());
    // A guest would put its own address in the short URLs, and ignore `--send-webhooks off`.
    let must_stand_back =
        || async { options.is_guest() && may_have_a_server(shortener.store()).await };
    loop {
        while must_stand_back().await {
            sleep(20 * TICK).await;
        }
        let until_a_server_comes = async {
            while !must_stand_back().await {
                sleep(2 * TICK).await;
            }
        };
        tokio::select! {
            () = lead_once(shortener, &mut contender, Box::pin(webhooks::run(shortener))) => {}
            () = until_a_server_comes => {
                Contender::give_up(shortener.store(), WEBHOOK_LEASE, holder).await;
                shortener.0.job_health.forget_failures();
            }
        }
    }
}

/// Lets other nodes take over at once.
pub(super) async fn give_up_all(store: &Store, holder: i64) {
    let give_up = |name| Contender::give_up(store, name, holder);
    tokio::join!(give_up(LEASE), give_up(MODERATION_LEASE), give_up(WEBHOOK_LEASE));
}

/// Waits for a lease, runs `jobs` until it is lost, and pauses before the next attempt.
async fn lead_once(shortener: &Shortener, contender: &mut Contender<'_>, jobs: impl Future) {
    contender.lead(jobs).await;
    shortener.0.job_health.forget_failures();
    sleep(TICK).await;
}

/// Whether a server has used this database, or that cannot be read. Every server stores its
/// `stats_days` when it starts, and no guest does.
async fn may_have_a_server(store: &Store) -> bool {
    !matches!(Retention::of(store).days().await, Ok(None))
}
