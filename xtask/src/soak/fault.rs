//! The kinds of fault, and which of them come when.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::clocks;
use super::cluster::{NODES, REDIRECT_NODES};
use super::database::Engine;
use super::ledger::Reach;

const MOST_AT_ONCE: usize = 3;

/// Two years, an hour and a month. Each round through the deck takes the next.
const HOURS_AHEAD: [i32; 3] = [730 * 24, 1, 30 * 24];
/// Within the days for which detail is kept, or clicks dated so far back would rightly lose theirs.
const HOURS_BEHIND: [i32; 2] = [-1, -30 * 24];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Kind {
    Kill,
    Terminate,
    Freeze,
    StopLimiter,
    ClockAhead,
    ClockBehind,
    BootAhead,
    Cut,
    Hang,
    LoseAcknowledgements,
    CrashDatabase,
    Failover,
    Lock,
    LongRead,
    FullDisk,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fault {
    pub(super) kind: Kind,
    pub(super) node: usize,
    /// After the episode's start.
    pub(super) delay: Duration,
    pub(super) length: Duration,
    /// How far a wrong clock is ahead.
    pub(super) hours: i32,
}

/// What a fault takes hold of. Two of one episode never take the same.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Process(usize),
    Wire(usize),
    Clock(usize),
    Database,
    Disk,
    Limiter,
}

/// Deals the kinds from a shuffled deck, so that even a short run meets most of them.
pub(super) struct Planner {
    rng: StdRng,
    kinds: Vec<Kind>,
    deck: Vec<Kind>,
    rounds: usize,
}

impl Planner {
    pub(super) fn new(engine: Engine, only: &[Kind], seed: u64) -> Result<Self> {
        for kind in only {
            ensure!(kind.happens_on(engine), "{kind:?} is no fault of {engine:?}");
        }
        let mut kinds = if only.is_empty() { Kind::value_variants() } else { only }.to_vec();
        kinds.retain(|kind| kind.happens_on(engine));
        Ok(Self { rng: StdRng::seed_from_u64(seed), kinds, deck: Vec::new(), rounds: 0 })
    }

    /// A time without faults, in which only the greedy client could cause an error.
    pub(super) fn calm(&mut self) -> Duration {
        Duration::from_millis(self.rng.random_range(3000..7000))
    }

    /// Faults that each begin while the one before lasts.
    pub(super) fn episode(&mut self) -> Vec<Fault> {
        let mut faults = Vec::<Fault>::new();
        while faults.len() < MOST_AT_ONCE {
            let fault = self.deal();
            let clashes = |it: &Fault| it.parts().iter().any(|part| fault.parts().contains(part));
            if faults.iter().any(clashes) {
                self.deck.push(fault.kind);
                break;
            }
            // A standby is copied from a healthy primary, so a failover comes first.
            faults.insert(if fault.kind == Kind::Failover { 0 } else { faults.len() }, fault);
        }
        for at in 1..faults.len() {
            let Fault { delay, length, .. } = faults[at - 1];
            faults[at].delay = delay + length.mul_f64(self.rng.random_range(0.0..0.9));
        }
        faults
    }

    fn deal(&mut self) -> Fault {
        let Self { rng, kinds, deck, rounds } = self;
        if deck.is_empty() {
            deck.clone_from(kinds);
            deck.shuffle(rng);
            *rounds += 1;
        }
        let kind = deck.pop().expect("there is a kind of fault for each database");
        // One in five may outlast the servers' deadlines, most of which are 10 s.
        let longest_millis = if rng.random_ratio(1, 5) { 13_000 } else { 3000 };
        let mut length = Duration::from_millis(rng.random_range(200..longest_millis));
        // Time for a node to act on its clock, and for enough links to be lost that ids are reused.
        if kind.moves_a_clock() || kind == Kind::Failover {
            length += clocks::NOTICED_WITHIN + Duration::from_secs(1);
        }
        let hours = if kind == Kind::ClockBehind { &HOURS_BEHIND[..] } else { &HOURS_AHEAD };
        let first_node = if kind == Kind::BootAhead { REDIRECT_NODES } else { 0 };
        let (node, hours) =
            (rng.random_range(first_node..NODES), hours[(*rounds - 1) % hours.len()]);
        Fault { kind, node, delay: Duration::ZERO, length, hours }
    }
}

impl Kind {
    pub(super) fn moves_a_clock(self) -> bool {
        matches!(self, Self::ClockAhead | Self::ClockBehind | Self::BootAhead)
    }

    fn happens_on(self, engine: Engine) -> bool {
        use Kind::*;
        match self {
            Cut | Hang | LoseAcknowledgements | CrashDatabase | Failover => {
                engine == Engine::Postgres
            }
            Lock | LongRead | FullDisk => engine == Engine::Sqlite,
            Kill | Terminate | Freeze | StopLimiter | ClockAhead | ClockBehind | BootAhead => true,
        }
    }
}

impl Fault {
    /// Which requests may fail because of it.
    pub(super) fn reaches(&self) -> Vec<Reach> {
        use Kind::*;
        match self.kind {
            Kill | Terminate | BootAhead | Cut | LoseAcknowledgements => {
                vec![Reach::Node(self.node)]
            }
            // The node may be stopped inside a transaction, with its locks.
            Freeze | Hang => vec![Reach::Node(self.node), Reach::Writes],
            CrashDatabase | Failover => vec![Reach::Everything],
            Lock | FullDisk => vec![Reach::Writes],
            StopLimiter | ClockAhead | ClockBehind | LongRead => Vec::new(),
        }
    }

    fn parts(&self) -> Vec<Part> {
        use Kind::*;
        match self.kind {
            Kill | Terminate | Freeze => vec![Part::Process(self.node)],
            BootAhead => vec![Part::Process(self.node), Part::Clock(self.node)],
            ClockAhead | ClockBehind => vec![Part::Clock(self.node)],
            Cut | Hang | LoseAcknowledgements => vec![Part::Wire(self.node)],
            CrashDatabase | Failover | Lock | LongRead => vec![Part::Database],
            FullDisk => vec![Part::Disk],
            StopLimiter => vec![Part::Limiter],
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.kind)?;
        if self.kind.moves_a_clock() {
            write!(f, " by {} h", self.hours.abs())?;
        }
        if let Part::Process(node) | Part::Wire(node) | Part::Clock(node) = self.parts()[0] {
            write!(f, " on node {node}")?;
        }
        write!(f, " for {:.1} s", self.length.as_secs_f32())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn episodes(engine: Engine, seed: u64) -> Vec<Vec<Fault>> {
        let mut planner = Planner::new(engine, &[], seed).unwrap();
        (0..30).map(|_| planner.episode()).collect()
    }

    #[test]
    fn faults_overlap_in_time_but_never_take_the_same_part() {
        for engine in [Engine::Sqlite, Engine::Postgres] {
            let episodes = episodes(engine, 1);
            assert!(episodes.iter().filter(|faults| faults.len() > 1).count() > 20);
            for faults in &episodes {
                for (at, fault) in faults.iter().enumerate().skip(1) {
                    assert!(fault.delay < faults[at - 1].delay + faults[at - 1].length);
                    assert_ne!(fault.kind, Kind::Failover);
                    let mut taken = faults[..at].iter().flat_map(Fault::parts);
                    assert!(!taken.any(|part| fault.parts().contains(&part)));
                }
            }
            for kind in Kind::value_variants() {
                let comes = episodes.concat().iter().any(|fault| fault.kind == *kind);
                assert_eq!(comes, kind.happens_on(engine), "{kind:?}");
            }
        }
    }

    #[test]
    fn the_seed_decides_and_a_fault_of_the_other_database_is_refused() {
        assert_eq!(episodes(Engine::Sqlite, 1), episodes(Engine::Sqlite, 1));
        assert_ne!(episodes(Engine::Sqlite, 1), episodes(Engine::Sqlite, 2));
        assert!(Planner::new(Engine::Sqlite, &[Kind::Failover], 1).is_err());
    }
}
