//! The faults. They come one at a time, and each ends with every node ready again.

use std::time::{Duration, Instant};
use std::{fmt, thread};

use rand::RngExt;
use rand::rngs::StdRng;
use shorthop_testkit::Signal;

use super::cluster::{Cluster, NODES};
use super::load::Load;

#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub(super) kind: Kind,
    node: usize,
    length: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Kill,
    Terminate,
    Freeze,
    Cut,
    Hang,
    LoseAcknowledgements,
    CrashDatabase,
    StopLimiter,
}

impl Fault {
    pub(super) fn random(rng: &mut StdRng) -> Self {
        use Kind::*;
        let kinds =
            [Kill, Terminate, Freeze, Cut, Hang, LoseAcknowledgements, CrashDatabase, StopLimiter];
        // One in five may outlast the servers' deadlines, the longest of which is 10 s.
        let longest_millis = if rng.random_ratio(1, 5) { 13_000 } else { 3000 };
        Self {
            kind: kinds[rng.random_range(0..kinds.len())],
            node: rng.random_range(0..NODES),
            length: Duration::from_millis(rng.random_range(200..longest_millis)),
        }
    }

    pub(super) fn inflict(self, cluster: &mut Cluster, load: &Load) {
        let (node, wait) = (&mut cluster.nodes[self.node], || thread::sleep(self.length));
        match self.kind {
            Kind::Kill => {
                node.process.signal(Signal::KILL);
                load.ledger().kills.push((self.node, Instant::now()));
                wait();
                node.process.restart();
            }
            Kind::Terminate => {
                let complaint = node.stop_in_order();
                load.ledger().wrongs.extend(complaint);
                wait();
                node.process.restart();
            }
            Kind::Freeze => {
                node.process.signal(Signal::STOP);
                wait();
                node.process.signal(Signal::CONT);
            }
            Kind::Cut => {
                node.wire.cut();
                wait();
            }
            Kind::Hang => {
                node.wire.hang();
                wait();
            }
            Kind::LoseAcknowledgements => {
                for _ in 0..5 {
                    let _trap = node.wire.drop_reply_to("COMMIT\0");
                    thread::sleep(self.length / 5);
                }
            }
            Kind::CrashDatabase => {
                cluster.postgres.stop();
                wait();
                cluster.postgres.restart();
            }
            Kind::StopLimiter => {
                cluster.redis.stop();
                wait();
                cluster.redis.restart();
            }
        }
        for node in &mut cluster.nodes {
            node.wire.restore();
            node.process.wait_until_ready();
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} for {:.1?}", self.kind, self.length)?;
        match self.kind {
            Kind::CrashDatabase | Kind::StopLimiter => Ok(()),
            _ => write!(f, " on node {}", self.node),
        }
    }
}
