//! Seeded random calls, which the Lua scripts and the memory table must answer alike.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use shorthop_ratelimit::{Grant, Limiter};
use shorthop_testkit::Redis;

use crate::fixtures::{DAY, MINUTE, address, at, connected};

#[tokio::test]
async fn redis_answers_as_memory_does() {
    let server = Redis::start();
    let (shared, local) = (connected(server.url()).await, Limiter::memory());
    let pause = prop_oneof![200 => 0..2i64, 4 => 30..90i64, 1 => Just(40_000)];
    let step = (pause, 0..40u16, 0..22u32, 0..12u32, prop::option::weighted(0.2, 0..8usize));
    let steps = prop::collection::vec(step, 3_000).new_tree(&mut TestRunner::deterministic());

    let (mut now, mut grants, mut denials) = (0, Vec::<(Grant, Grant)>::new(), 0);
    for (pause, member, from_minute, from_day, refund) in steps.unwrap().current() {
        now += pause;
        let client = address(&format!("2001:db8:0:{member:x}::"));
        let spends = [(MINUTE, from_minute), (DAY, from_day)];
        match tokio::join!(
            shared.take(client, &spends, at(now)),
            local.take(client, &spends, at(now))
        ) {
            (Ok(theirs), Ok(ours)) => {
                assert_eq!(theirs.allowance(), ours.allowance());
                grants.push((theirs, ours));
            }
            (theirs, ours) => {
                assert_eq!(theirs.err(), ours.err());
                denials += 1;
            }
        }
        if let Some(index) = refund.and_then(|back| grants.len().checked_sub(back + 1)) {
            let (theirs, ours) = grants.remove(index);
            assert_eq!(shared.refund(theirs).await, local.refund(ours).await);
        }
    }
    assert!(grants.len() > 100 && denials > 100, "{} grants, {denials} denials", grants.len());
}
