//! Inflicting a few overlapping faults, bringing every node back, and noting what they excuse.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use shorthop_testkit::{Program, Signal, Trap};

use super::clocks;
use super::cluster::{Cluster, NODES};
use super::database::Transaction;
use super::failover::{self, Failover};
use super::fault::{Fault, Kind};
use super::ledger::{CHANGE_ARRIVES, Excuse, Reach, Span};
use super::load::Load;

/// `kill -9` may lose the 250 ms of clicks being counted, and those whose commit is under way.
const AT_RISK: Duration = Duration::from_millis(500);

/// For how long after all nodes are ready a request may still meet a connection that a fault broke.
const AFTERMATH: Duration = Duration::from_secs(1);

const LONGEST_RECOVERY: Duration = Duration::from_secs(60);

struct Episode<'a> {
    cluster: &'a mut Cluster,
    load: &'a Load,
    /// What each fault reaches, and since when.
    outages: Vec<(Reach, Instant)>,
    /// The nodes that were started under the faults, and so may have found no database.
    restarted: [bool; NODES],
    failover: Option<Failover>,
    transaction: Option<Transaction>,
    traps: Vec<Trap>,
}

/// Begins and ends with every node ready.
pub(super) fn run(faults: &[Fault], cluster: &mut Cluster, load: &Load) {
    let has_failover = faults.iter().any(|fault| fault.kind == Kind::Failover);
    let failover = has_failover.then(|| Failover::prepare(cluster, load));
    cluster.note_memory(&mut load.ledger());
    let (outages, restarted, transaction, traps) = Default::default();
    let mut episode = Episode { cluster, load, outages, restarted, failover, transaction, traps };

    let mut steps = Vec::new();
    for fault in faults {
        steps.extend([(fault.delay, true, fault), (fault.delay + fault.length, false, fault)]);
    }
    steps.sort_by_key(|(time, ..)| *time);
    let mut reached = Duration::ZERO;
    for (time, begins, fault) in steps {
        thread::sleep(time - std::mem::replace(&mut reached, time));
        if begins { episode.begin(fault) } else { episode.end(fault) }
    }

    (0..NODES).for_each(|node| episode.recover(node));
    let until = Instant::now() + AFTERMATH;
    let excuse = |&(reach, from)| Excuse { reach, span: Span { from, until } };
    load.ledger().outages.extend(episode.outages.iter().map(excuse));
    if has_failover {
        thread::sleep(CHANGE_ARRIVES);
        failover::settle(cluster, load);
    }
    if faults.iter().any(|fault| fault.kind.moves_a_clock()) {
        thread::sleep(clocks::NOTICED_WITHIN);
    }
}

impl Episode<'_> {
    fn begin(&mut self, fault: &Fault) {
        let (began, node) = (Instant::now(), &self.cluster.nodes[fault.node]);
        match fault.kind {
            Kind::Kill => self.kill(fault.node),
            Kind::Terminate => node.process.signal(Signal::TERM),
            Kind::Freeze => node.process.signal(Signal::STOP),
            Kind::StopLimiter => self.cluster.redis.stop(),
            Kind::ClockAhead | Kind::ClockBehind => self.set_clock(fault.node, fault.hours),
            Kind::BootAhead => self.reboot(fault.node, fault.hours),
            Kind::Cut => node.wire().cut(),
            Kind::Hang => node.wire().hang(),
            Kind::LoseAcknowledgements => {
                self.traps.extend((0..5).map(|_| node.wire().drop_reply_to("COMMIT\0")));
            }
            Kind::CrashDatabase => self.cluster.database.postgres().stop(),
            // Its standby is already falling behind, which no client notices.
            Kind::Failover => return,
            Kind::Lock => self.transaction = Some(self.cluster.database.hold("BEGIN EXCLUSIVE")),
            Kind::LongRead => self.transaction = Some(self.cluster.database.hold("BEGIN")),
            Kind::FullDisk => self.limit_files(true),
        }
        self.outages.extend(fault.reaches().into_iter().map(|reach| (reach, began)));
    }

    fn end(&mut self, fault: &Fault) {
        let node = &self.cluster.nodes[fault.node];
        match fault.kind {
            Kind::Kill => self.respawn(fault.node),
            Kind::Terminate => self.await_exit(fault.node),
            Kind::Freeze => node.process.signal(Signal::CONT),
            Kind::StopLimiter => self.cluster.redis.restart(),
            Kind::ClockAhead | Kind::ClockBehind => self.set_clock(fault.node, 0),
            Kind::BootAhead => self.reboot(fault.node, 0),
            Kind::Cut | Kind::Hang => node.wire().restore(),
            Kind::LoseAcknowledgements => self.traps.clear(),
            Kind::CrashDatabase => self.cluster.database.postgres().restart(),
            Kind::Failover => self.promote(fault),
            Kind::Lock | Kind::LongRead => self.transaction = None,
            Kind::FullDisk => self.limit_files(false),
        }
    }

    fn kill(&mut self, node: usize) {
        let stalled = self.stalled_since(node).unwrap_or_else(Instant::now);
        self.cluster.nodes[node].process.kill();
        self.allow_loss(Reach::Node(node), Span::since(stalled));
    }

    /// After SIGTERM. Only a node that cannot write may lose clicks, and it must say so.
    fn await_exit(&mut self, node: usize) {
        let status = self.cluster.nodes[node].process.wait();
        // One of these is the SIGTERM itself.
        let stalls = self.outages.iter().filter(|(reach, _)| reach.covers(node, true)).count();
        match self.stalled_since(node).filter(|_| stalls > 1) {
            _ if status.success() => {}
            Some(stalled) if status.code() == Some(1) => {
                self.allow_loss(Reach::Node(node), Span::since(stalled));
            }
            _ => self.load.ledger().wrongs.push(format!("SIGTERM ended node {node} with {status}")),
        }
        self.respawn(node);
    }

    fn respawn(&mut self, node: usize) {
        self.cluster.respawn(node);
        self.restarted[node] = true;
    }

    fn reboot(&mut self, node: usize, hours_ahead: i32) {
        self.cluster.nodes[node].process.kill();
        self.set_clock(node, hours_ahead);
        self.respawn(node);
    }

    fn set_clock(&self, node: usize, hours_ahead: i32) {
        self.cluster.clocks.as_ref().expect("a soak has clocks").set(node, hours_ahead);
    }

    fn promote(&mut self, fault: &Fault) {
        self.outages.extend(fault.reaches().into_iter().map(|reach| (reach, Instant::now())));
        let failover = self.failover.take().expect("an episode has one failover");
        let undone = failover.promote(self.cluster, self.load);
        self.allow_loss(Reach::Everything, undone);
    }

    /// A full disk, as far as the nodes can tell. It leaves their logs a little room.
    fn limit_files(&self, is_full: bool) {
        for node in &self.cluster.nodes {
            if node.process.is_running() {
                let room = is_full.then(|| (node.process.log().len() + 64 * 1024).to_string());
                let mut prlimit = Command::new(Program::new("prlimit", "util-linux").path());
                prlimit.arg(format!("--fsize={}:", room.as_deref().unwrap_or("unlimited")));
                let status = prlimit.arg(format!("--pid={}", node.process.pid())).status();
                assert!(status.is_ok_and(|it| it.success()), "prlimit failed");
            }
        }
    }

    /// As a supervisor would, starts a node again that gave up for want of its database.
    fn recover(&mut self, node: usize) {
        let began = Instant::now();
        while !self.cluster.nodes[node].is_ready() {
            let process = &mut self.cluster.nodes[node].process;
            assert!(began.elapsed() < LONGEST_RECOVERY, "node {node} did not become ready again");
            if !process.is_running() {
                let status = process.wait();
                if !(std::mem::take(&mut self.restarted[node]) && status.code() == Some(1)) {
                    self.load.ledger().wrongs.push(format!("node {node} ended with {status}"));
                }
                self.cluster.respawn(node);
            }
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// When the first of this episode's faults began that may have kept `node` from storing clicks.
    fn stalled_since(&self, node: usize) -> Option<Instant> {
        let stalls = self.outages.iter().filter(|(reach, _)| reach.covers(node, true));
        stalls.map(|(_, since)| *since).min()
    }

    fn allow_loss(&self, reach: Reach, span: Span) {
        let span = Span { from: span.from - AT_RISK, ..span };
        self.load.ledger().losses.push(Excuse { reach, span });
    }
}
