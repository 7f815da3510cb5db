//! The limiter as its callers see it, on real stores and an injected clock.
#![allow(clippy::unwrap_used)]

/// Turns each `async fn name(limiter: Limiter)` into `name::memory` and `name::redis`.
macro_rules! on_each_store {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use shorthop_ratelimit::Limiter;

            #[tokio::test(flavor = "multi_thread")]
            async fn memory() {
                super::$test(Limiter::memory()).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn redis() {
                let server = shorthop_testkit::Redis::start();
                let limiter = crate::fixtures::connected(server.url()).await;
                super::$test(limiter.clone()).await;
                assert!(crate::fixtures::is_up(&limiter), "the test ran in memory");
            }
        }
    )+};
}

mod clients;
mod fixtures;
mod model;
mod redis;
mod refunds;
mod urls;
mod windows;
