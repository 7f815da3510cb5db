//! Where a wave begins.

use jiff::Timestamp;
use shorthop_domain::{Burst, Sender, WaveRule};

/// Each of `senders` makes `links` at once, `step` seconds after the one before.
fn run(start: i64, step: i64, senders: std::ops::Range<u16>, links: u64) -> Vec<Burst> {
    let bursts = senders.zip(0..).map(|(sender, n)| {
        let at = Timestamp::from_second(start + n * step).unwrap();
        Burst { sender: Sender(sender), links, first: at, last: at }
    });
    bursts.collect()
}

fn beginning(runs: &[Vec<Burst>]) -> i64 {
    WaveRule { least_links: 100 }.since_last_lull(&mut runs.concat())[0].first.as_second()
}

#[test]
fn links_from_before_a_flood_are_no_part_of_it() {
    let flood = || run(1000, 0, 100..150, 2);
    assert_eq!(beginning(&[run(990, 0, 0..1, 1), flood()]), 1000);
    assert_eq!(beginning(&[run(991, 0, 0..1, 1), flood()]), 991, "too close to tell");
    assert_eq!(beginning(&[run(0, 140, 0..8, 1), flood()]), 1000, "a trickle");
    assert_eq!(beginning(&[run(0, 200, 0..4, 1), run(1000, 35, 100..200, 1)]), 1000, "a slow one");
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
