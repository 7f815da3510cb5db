//! Choosing among hosts, or among a host's addresses, without waiting out one that is silent.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, timeout_at};

/// How long an attempt has to itself. Whoever waits for a connection gives up after 5 s.
const HEAD_START: Duration = Duration::from_secs(1);

/// The first result that `is_best`, or else the first of any kind, or else every failure.
///
/// Attempts begin in order, each when the one before has ended or has had its head start. Once all
/// have begun and there is a second-best result, the rest get `patience` to do better.
pub(super) async fn first_best<T>(
    attempts: Vec<impl Future<Output = Result<T, String>>>,
    is_best: impl Fn(&T) -> bool,
    patience: Duration,
) -> Result<T, String> {
    let (mut waiting, mut running) = (attempts.into_iter(), FuturesUnordered::new());
    let (mut second_best, mut failures, mut settle_at) = (None, Vec::new(), None);
    loop {
        running.extend(waiting.next());
        let next = if waiting.len() > 0 {
            match tokio::time::timeout(HEAD_START, running.next()).await {
                Ok(next) => next,
                Err(_) => continue,
            }
        } else if second_best.is_some() {
            let settle_at = *settle_at.get_or_insert_with(|| Instant::now() + patience);
            timeout_at(settle_at, running.next()).await.unwrap_or(None)
        } else {
            running.next().await
        };
        match next {
            Some(Ok(found)) if is_best(&found) => return Ok(found),
            Some(Ok(found)) => second_best = second_best.or(Some(found)),
            Some(Err(failure)) if failures.contains(&failure) => {}
            Some(Err(failure)) => failures.push(failure),
            None => return second_best.ok_or_else(|| failures.join("; ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each attempt takes so many milliseconds to give "best…", "second…" or a failure.
    async fn race(attempts: &[(u64, &'static str)]) -> (Result<&'static str, String>, u128) {
        let attempt = async |&(millis, result): &(u64, &'static str)| {
            tokio::time::sleep(Duration::from_millis(millis)).await;
            if result.starts_with("fail") { Err(result.to_owned()) } else { Ok(result) }
        };
        let (began, attempts) = (Instant::now(), attempts.iter().map(attempt).collect());
        let result =
            first_best(attempts, |it| it.starts_with("best"), Duration::from_secs(2)).await;
        (result, began.elapsed().as_millis())
    }

    #[tokio::test(start_paused = true)]
    async fn order_counts_until_an_attempt_has_had_its_head_start() {
        assert_eq!(race(&[(900, "best 1"), (0, "best 2")]).await, (Ok("best 1"), 900));
        assert_eq!(race(&[(10, "fail"), (10, "best")]).await, (Ok("best"), 20));
        let silent = (5000, "fail");
        assert_eq!(race(&[silent, silent, (10, "best")]).await, (Ok("best"), 2010));
        assert_eq!(race(&[(4000, "best"), (10, "fail")]).await, (Ok("best"), 4000));
    }

    #[tokio::test(start_paused = true)]
    async fn the_second_best_is_taken_only_for_want_of_better() {
        assert_eq!(race(&[(10, "second"), (1900, "best")]).await, (Ok("best"), 1910));
        assert_eq!(race(&[(10, "second"), (5000, "fail")]).await, (Ok("second"), 2010));
        assert_eq!(race(&[(10, "second 1"), (10, "second 2")]).await, (Ok("second 1"), 20));
        let failures = [(10, "fail 1"), (10, "fail 1"), (10, "fail 2")];
        assert_eq!(race(&failures).await, (Err("fail 1; fail 2".into()), 30));
    }
}
