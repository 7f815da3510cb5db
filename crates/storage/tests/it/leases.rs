//! Leases between nodes whose clocks disagree.

use std::time::Duration;

use shorthop_storage::{Leadership, Lease};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::open;

on_each_database!(a_lease_lapses_only_when_it_is_not_renewed_whatever_the_clocks_say);

const TERM: Duration = Duration::from_millis(50);

async fn a_lease_lapses_only_when_it_is_not_renewed_whatever_the_clocks_say(db: TestDatabase) {
    for (name, seconds_ahead) in [("fast", 3600), ("slow", -3600), ("equal", 0)] {
        let [(one, clock), (two, _)] = [open(&db).await, open(&db).await];
        clock.advance(seconds_ahead);
        let [mut first, mut second] = [1, 2].map(|holder| Lease::new(name, holder, TERM));
        assert_eq!(first.take(&one).await.unwrap(), Leadership::Ours);
        assert_eq!(second.take(&two).await.unwrap(), Leadership::Unchanged);
        for _ in 0..3 {
            tokio::time::sleep(TERM).await;
            assert_eq!(first.take(&one).await.unwrap(), Leadership::Ours);
            assert_eq!(second.take(&two).await.unwrap(), Leadership::Renewed);
        }
        tokio::time::sleep(TERM).await;
        assert_eq!(second.take(&two).await.unwrap(), Leadership::Ours);
        assert_eq!(first.take(&one).await.unwrap(), Leadership::Unchanged);
    }
}
