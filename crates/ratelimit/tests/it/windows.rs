use std::time::Duration;

use shorthop_ratelimit::{Limiter, Window};

use crate::fixtures::{DAY, MINUTE, at, left, me, minute, race};

async fn grants_the_limit_and_no_more(limiter: Limiter) {
    for spent in 1..=20 {
        let grant = limiter.take(me(), &[(MINUTE, 1)], at(spent.into())).await.unwrap();
        assert_eq!(grant.allowance(), minute(20 - spent, 61));
    }
    let denial = limiter.take(me(), &[(MINUTE, 1)], at(21)).await.unwrap_err();
    assert_eq!(
        (denial.allowance(), denial.retry_after()),
        (minute(0, 61), Duration::from_secs(40))
    );
}

async fn ends_to_the_millisecond(limiter: Limiter) {
    let tick = Duration::from_millis(1);
    limiter.take(me(), &[(MINUTE, 20)], at(0) + tick).await.unwrap();
    assert_eq!(limiter.take(me(), &[(MINUTE, 1)], at(60)).await.unwrap_err().retry_after(), tick);
    let grant = limiter.take(me(), &[(MINUTE, 1)], at(60) + tick).await.unwrap();
    assert_eq!(grant.allowance().resets_at, at(120) + tick);
}

async fn a_refusal_spends_nothing_and_opens_nothing(limiter: Limiter) {
    limiter.take(me(), &[(DAY, 45)], at(0)).await.unwrap();
    let denial = limiter.take(me(), &[(MINUTE, 20), (DAY, 6)], at(100)).await.unwrap_err();
    assert_eq!(denial.allowance(), minute(20, 160));
    assert_eq!(denial.retry_after(), Duration::from_secs(86_300));
    let grant = limiter.take(me(), &[(MINUTE, 20), (DAY, 5)], at(130)).await.unwrap();
    assert_eq!(grant.allowance(), minute(0, 190));
}

async fn the_wait_is_the_longest_of_those_that_refused(limiter: Limiter) {
    limiter.take(me(), &[(MINUTE, 1), (DAY, 49)], at(0)).await.unwrap();
    for (from_day, seconds) in [(1, 50), (2, 86_390)] {
        let denial =
            limiter.take(me(), &[(MINUTE, 20), (DAY, from_day)], at(10)).await.unwrap_err();
        assert_eq!(denial.retry_after(), Duration::from_secs(seconds));
    }
    assert_eq!((left(&limiter, DAY, 86_399).await, left(&limiter, DAY, 86_400).await), (1, 50));
}

async fn looking_or_spending_zero_opens_nothing(limiter: Limiter) {
    assert_eq!(limiter.peek(me(), MINUTE, at(0)).await, minute(20, 60));
    limiter.take(me(), &[(MINUTE, 0)], at(5)).await.unwrap();
    assert_eq!(limiter.take(me(), &[], at(5)).await.unwrap().allowance().limit, 0);
    assert_eq!(limiter.peek(me(), MINUTE, at(30)).await, minute(20, 90));
}

async fn a_window_named_twice_pays_the_sum(limiter: Limiter) {
    limiter.take(me(), &[(MINUTE, 10), (MINUTE, 11)], at(0)).await.unwrap_err();
    let grant = limiter.take(me(), &[(MINUTE, 10), (MINUTE, 10)], at(0)).await.unwrap();
    assert_eq!(grant.allowance(), minute(0, 60));
}

async fn a_changed_limit_applies_to_the_running_window(limiter: Limiter) {
    let with_limit = |limit| Window::new("minute", limit, Duration::from_secs(60));
    limiter.take(me(), &[(MINUTE, 10)], at(0)).await.unwrap();
    assert_eq!(left(&limiter, with_limit(5), 1).await, 0);
    assert_eq!(left(&limiter, with_limit(30), 1).await, 20);
}

async fn extreme_windows_do_not_overflow(limiter: Limiter) {
    let (vast, shut) =
        (Window::new("vast", u32::MAX, Duration::MAX), Window::new("shut", 0, Duration::ZERO));
    let client = crate::fixtures::address("2001:db8::1");
    limiter.take(client, &[(vast, u32::MAX)], at(0)).await.unwrap();
    let denial = limiter.take(client, &[(vast, 1)], at(0)).await.unwrap_err();
    assert_eq!(denial.retry_after(), Duration::from_secs(36_525 * 86_400));
    let denial = limiter.take(client, &[(shut, 1)], at(0)).await.unwrap_err();
    assert_eq!(denial.retry_after(), Duration::from_millis(1));
}

async fn simultaneous_spends_never_overshoot(limiter: Limiter) {
    assert_eq!(race(std::slice::from_ref(&limiter)).await, 20);
    assert_eq!(left(&limiter, DAY, 0).await, 30);
}

on_each_store!(
    grants_the_limit_and_no_more,
    ends_to_the_millisecond,
    a_refusal_spends_nothing_and_opens_nothing,
    the_wait_is_the_longest_of_those_that_refused,
    looking_or_spending_zero_opens_nothing,
    a_window_named_twice_pays_the_sum,
    a_changed_limit_applies_to_the_running_window,
    extreme_windows_do_not_overflow,
    simultaneous_spends_never_overshoot,
);
