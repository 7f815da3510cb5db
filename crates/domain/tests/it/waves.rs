//! What makes a wave, and where it begins.

use jiff::Timestamp;
use proptest::prelude::*;
use shorthop_domain::{Arrival, LastHour, Sender, Site, WaveRule};

fn arrival(second: i64, sender: u16, site: &str) -> Arrival {
    let (sender, site) = (Sender(sender), Site::of(site));
    Arrival { link: 0, at_ms: 1000 * second, sender, site, may_be_wave: true }
}

/// Each of `senders` makes `links` at once, `step` seconds after the one before.
fn run(start: i64, step: i64, senders: std::ops::Range<u16>, links: usize) -> Vec<Arrival> {
    let made =
        |(sender, n): (u16, i64)| vec![arrival(start + n * step, sender, "a.example"); links];
    senders.zip(0_i64..).flat_map(made).collect()
}

fn beginning(runs: &[Vec<Arrival>]) -> i64 {
    WaveRule { least_links: 100 }.since_last_lull(&mut runs.concat())[0].at().as_second()
}

#[test]
fn links_from_before_a_flood_are_no_part_of_it() {
    let flood = || run(1000, 0, 100..150, 2);
    assert_eq!(beginning(&[run(990, 0, 0..1, 1), flood()]), 1000);
    assert_eq!(beginning(&[run(991, 0, 0..1, 1), flood()]), 991, "too close to tell");
    assert_eq!(beginning(&[run(0, 140, 0..8, 1), flood()]), 1000, "a trickle");
    assert_eq!(beginning(&[run(0, 200, 0..4, 1), run(1000, 35, 100..200, 1)]), 1000, "a slow one");
    let seeds = [100, 380, 660, 940].map(|at| run(at, 1, 0..3, 2)).concat();
    assert_eq!(beginning(&[seeds, flood()]), 1000, "a stranger's few links before their flood");
    let two_more = run(20, 1, 1..3, 1);
    assert_eq!(beginning(&[run(0, 0, 0..1, 100), two_more]), 20, "one person's list");
}

#[test]
fn a_wave_that_comes_in_gusts_is_one() {
    assert_eq!(beginning(&[run(0, 0, 0..3, 20), run(60, 0, 0..3, 20)]), 0);
    assert_eq!(
        beginning(&[run(0, 0, 0..40, 1), run(1200, 0, 40..80, 1), run(2400, 0, 80..120, 1)]),
        0
    );
    let after_a_stranger = [run(0, 0, 9..10, 1), run(30, 0, 0..3, 20), run(90, 0, 0..3, 20)];
    assert_eq!(beginning(&after_a_stranger), 30);
}

#[test]
fn senders_fill_their_groups_and_depend_on_the_salt() {
    let groups = |salt| Vec::from_iter((0..50_000_u32).map(|n| Sender::of(&n.to_be_bytes(), salt)));
    let distinct = std::collections::BTreeSet::from_iter(groups(1));
    assert_eq!((distinct.len(), distinct.last()), (4096, Some(&Sender(4095))));
    assert_ne!(groups(1), groups(2));
}

#[test]
fn beyond_its_bound_the_hour_loses_its_oldest_links() {
    let (mut hour, first, other) = (LastHour::default(), arrival(1, 1, "a"), arrival(1, 1, "b"));
    hour.add(first);
    for _ in 1..LastHour::MOST_LINKS {
        hour.add(other);
    }
    assert_eq!(hour.of_site(first.site), [first]);
    assert_eq!(
        (hour.add(other), hour.of_site(first.site)),
        (Some(LastHour::MOST_LINKS as u64), vec![])
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_running_counts_are_those_of_the_last_hour(links in prop::collection::vec((0..1200_i64, 0..4_u16, "[ab]"), 0..40)) {
        let (mut hour, mut now, mut all) = (LastHour::default(), 10_000, Vec::new());
        for (pause, sender, site) in links {
            now += pause;
            let new = arrival(now, sender, &site);
            hour.move_to(Timestamp::from_second(now).unwrap());
            hour.add(new);
            all.push(new);
            let own = Vec::from_iter(all.iter().filter(|it| it.site == new.site && it.at_ms > 1000 * (now - 3600)));
            let senders = std::collections::BTreeSet::from_iter(own.iter().map(|it| it.sender));
            let expected = (own.len() >= 4 && senders.len() >= 3).then_some(own.len() as u64);
            prop_assert_eq!(hour.reaching(new.site, WaveRule { least_links: 4 }), expected);
        }
    }
}
