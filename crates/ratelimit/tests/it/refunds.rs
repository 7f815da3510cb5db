use shorthop_ratelimit::Limiter;

use crate::fixtures::{DAY, MINUTE, at, left, me, minute};

async fn goes_back_into_every_window(limiter: Limiter) {
    limiter.take(me(), &[(MINUTE, 1), (DAY, 1)], at(0)).await.unwrap();
    let grant = limiter.take(me(), &[(MINUTE, 3), (DAY, 7)], at(10)).await.unwrap();
    assert_eq!(limiter.refund(grant).await, minute(19, 60));
    assert_eq!(left(&limiter, DAY, 10).await, 49);
}

async fn to_zero_closes_the_window(limiter: Limiter) {
    let grant = limiter.take(me(), &[(MINUTE, 1)], at(0)).await.unwrap();
    assert_eq!(limiter.refund(grant).await, minute(20, 60));
    let grant = limiter.take(me(), &[(MINUTE, 20)], at(30)).await.unwrap();
    assert_eq!(grant.allowance(), minute(0, 90));
}

async fn passes_over_a_window_that_has_rolled_over(limiter: Limiter) {
    let late = limiter.take(me(), &[(MINUTE, 5), (DAY, 5)], at(0)).await.unwrap();
    limiter.take(me(), &[(MINUTE, 8), (DAY, 8)], at(60)).await.unwrap();
    assert_eq!(limiter.refund(late).await, minute(12, 120));
    assert_eq!(left(&limiter, DAY, 60).await, 42);
}

on_each_store!(
    goes_back_into_every_window,
    to_zero_closes_the_window,
    passes_over_a_window_that_has_rolled_over,
);
