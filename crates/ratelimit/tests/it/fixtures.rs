//! The windows, clients and times that the tests share.

use std::time::Duration;

use jiff::Timestamp;
use shorthop_ratelimit::{Allowance, Client, Limiter, Window};
use shorthop_testkit::eventually_async;

pub(crate) const MINUTE: Window = Window::new("minute", 20, Duration::from_secs(60));
pub(crate) const DAY: Window = Window::new("day", 50, Duration::from_secs(86_400));

pub(crate) fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

pub(crate) fn address(text: &str) -> Client {
    Client::address(text.parse().unwrap())
}

pub(crate) fn me() -> Client {
    address("203.0.113.9")
}

/// An allowance of [`MINUTE`].
pub(crate) fn minute(remaining: u32, resets_at: i64) -> Allowance {
    Allowance { limit: 20, remaining, resets_at: at(resets_at) }
}

pub(crate) async fn left(limiter: &Limiter, window: Window, second: i64) -> u32 {
    limiter.peek(me(), window, at(second)).await.remaining
}

/// How many of 200 simultaneous spends of one are granted, dealt out over `nodes`.
pub(crate) async fn race(nodes: &[Limiter]) -> usize {
    let mut calls = tokio::task::JoinSet::new();
    for number in 0..200 {
        let node = nodes[number % nodes.len()].clone();
        calls.spawn(async move { node.take(me(), &[(MINUTE, 1), (DAY, 1)], at(0)).await.is_ok() });
    }
    calls.join_all().await.into_iter().filter(|&granted| granted).count()
}

pub(crate) fn is_up(limiter: &Limiter) -> bool {
    format!("{limiter:?}").contains("(Up)")
}

/// A limiter that has reached its server, however busy the machine is.
pub(crate) async fn connected(url: &str) -> Limiter {
    let limiter = Limiter::redis(url).unwrap();
    left(&limiter, MINUTE, 0).await;
    eventually_async("a connection", async || is_up(&limiter)).await;
    limiter
}
