//! The time a hop has, and the bound on expansions. The clock is paused, so streams are in memory.

use std::future::{pending, ready};
use std::time::Duration;

use futures_util::FutureExt;
use rustls::RootCertStore;
use shorthop_expander::HopError::Unreachable;
use shorthop_expander::{Busy, Expander};
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::website::{PUBLIC, expand, offline, read_request, redirect, status, steps};

const URL: &str = "http://a.example.net/";

/// DNS and connecting take a second each, and then `reply` trickles in over `millis`.
fn slow(reply: Vec<u8>, millis: u64) -> Expander {
    let second = || sleep(Duration::from_secs(1));
    offline().with_resolver(move |_| second().map(|()| Ok(vec![PUBLIC]))).with_dialler(move |_| {
        let ((client, mut server), reply) = (tokio::io::duplex(4096), reply.clone());
        tokio::spawn(async move {
            read_request(&mut server).await;
            for half in reply.chunks(reply.len().div_ceil(2)) {
                sleep(Duration::from_millis(millis / 2)).await;
                let _ = server.write_all(half).await;
            }
        });
        second().map(|()| Ok(client))
    })
}

#[tokio::test(start_paused = true)]
async fn five_seconds_cover_dns_connecting_and_headers_together() {
    assert_eq!(steps(&expand(&slow(status(200), 2990), URL).await), [Ok(200)]);
    assert_eq!(steps(&expand(&slow(status(200), 3010), URL).await), [Err(Unreachable)]);
}

#[tokio::test(start_paused = true)]
async fn each_hop_has_its_own_five_seconds() {
    assert_eq!(steps(&expand(&slow(redirect(302, "/"), 2990), URL).await), [Ok(302); 11]);
}

#[tokio::test(start_paused = true)]
async fn a_stall_at_any_stage_ends_at_the_deadline() {
    let began = Instant::now();
    let chains = [
        expand(&offline().with_resolver(|_| pending()), URL).await,
        expand(&offline().with_dialler(|_| pending::<std::io::Result<tokio::io::Empty>>()), URL)
            .await,
        expand(&slow(status(200), 60_000).with_roots(RootCertStore::empty()), "https://a.example")
            .await,
        offline().expand_with(URL.parse().unwrap(), |_| pending()).await.unwrap(),
    ];
    assert_eq!(chains.map(|chain| steps(&chain)), [[Err(Unreachable)]; 4]);
    assert_eq!(began.elapsed().as_secs(), 4 * 5);
}

#[tokio::test(start_paused = true)]
async fn expansion_129_is_refused_at_once_until_another_is_dropped() {
    let (expander, url) = (offline(), Url::parse(URL).unwrap());
    let mut running: Vec<_> =
        (0..128).map(|_| Box::pin(expander.expand_with(url.clone(), |_| pending()))).collect();
    assert!(running.iter_mut().all(|expansion| expansion.now_or_never().is_none()));

    let clone = expander.clone();
    assert_eq!(clone.expand_with(url.clone(), |_| ready(None)).now_or_never(), Some(Err(Busy)));
    running.pop();
    assert!(clone.expand(url.clone()).await.is_ok());
}
