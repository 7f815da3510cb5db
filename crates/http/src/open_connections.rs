//! The set of open connections: keeping it within its bounds, and draining it.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use foldhash::fast::FixedState;
use mio::net::TcpStream;
use prometheus_client::metrics::gauge::Gauge;
use shorthop_shares::Holder;
use tokio::sync::oneshot;
use tokio::task::{self, AbortHandle, JoinError, JoinSet};
use tokio::time::{Instant, timeout};

use crate::connection::{Connection, Port};
use crate::eviction::{self, Candidate};
use crate::exchange::App;
use crate::memory::Footprint;
use crate::shared::Shared;
use crate::tcp::Tcp;

/// A client that has had less time than this to make its move is not evicted for a new connection.
const FAIR_WAIT: Duration = Duration::from_millis(50);

/// Finding the longest-waiting connections visits all of them, so one in this many goes at once.
const EVICTION_SHARE: usize = 64;

pub(crate) struct OpenConnections {
    shared: Arc<Shared>,
    /// Those that have ended are forgotten when the set is next used, so that an end wakes nobody.
    tasks: JoinSet<()>,
    /// The connections that have not been told to close.
    handles: HashMap<task::Id, Handle, FixedState>,
}

struct Handle {
    connection: Weak<Connection>,
    task: AbortHandle,
    /// How far its replies had got at the last look, if some were unsent.
    delivery: Option<usize>,
    /// Dropping this asks the connection to close once its requests are answered.
    _stop: oneshot::Sender<()>,
}

/// One in the count of open connections, until dropped.
struct Counted(Gauge);

impl OpenConnections {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, tasks: JoinSet::new(), handles: HashMap::default() }
    }

    pub(crate) fn spawn(&mut self, stream: TcpStream, peer: SocketAddr, port: Port, app: impl App) {
        let connection = Arc::new(Connection::new(Arc::clone(&self.shared), peer.ip(), port));
        let (_stop, stop) = oneshot::channel();
        let (weak, counted) = (Arc::downgrade(&connection), Counted::new(&self.shared));
        let task = self.tasks.spawn(async move {
            let _counted = counted;
            connection.run(Tcp::new(stream), app, stop).await;
        });
        self.handles.insert(task.id(), Handle { connection: weak, task, delivery: None, _stop });
    }

    /// Waits for a connection to end and forgets it. `None` when none is open.
    async fn reap(&mut self) -> Option<()> {
        let ended = self.tasks.join_next_with_id().await?;
        self.forget(ended);
        Some(())
    }

    fn forget_ended(&mut self) {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.forget(ended);
        }
    }

    fn forget(&mut self, ended: Result<(task::Id, ()), JoinError>) {
        self.handles.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
    }

    /// Waits until no more than the cap are open. Meanwhile new clients queue in the kernel.
    pub(crate) async fn enforce_cap(&mut self) {
        self.forget_ended();
        let cap = self.shared.max_connections;
        while self.tasks.len() > cap {
            if self.handles.len() > cap && self.evict() == 0 {
                // Every client is active, so they take turns.
                self.shared.keep_alive.store(false, Relaxed);
            }
            let _ = timeout(FAIR_WAIT, self.reap()).await;
            self.shared.keep_alive.store(true, Relaxed);
        }
    }

    /// Closes some of the connections that are waiting for their clients, and says how many.
    pub(crate) fn evict(&mut self) -> usize {
        let mut waiting = self.candidates(|_| 1);
        waiting.retain(|candidate| !candidate.waited.is_zero());
        let mut chosen = eviction::choose(waiting, self.handles.len().div_ceil(EVICTION_SHARE));
        // Not before choosing, or a client that keeps reconnecting would push out everyone else.
        chosen.retain(|candidate| candidate.waited >= FAIR_WAIT);
        self.close(chosen.into_iter().map(|candidate| candidate.id).collect())
    }

    /// Closes connections until the rest are a little under the budget for memory.
    pub(crate) fn free_memory(&mut self) {
        let (budget, open) = (self.shared.memory.budget, self.candidates(Footprint::bytes));
        // Not the running total, which still has the connections that were closed a moment ago.
        let used: usize = open.iter().map(|candidate| candidate.size).sum();
        if used > budget {
            let chosen = eviction::choose(open, used - budget + budget / EVICTION_SHARE);
            self.close(chosen.into_iter().map(|candidate| candidate.id).collect());
        }
    }

    /// Closes the connections whose clients have taken next to nothing of a reply since the last call.
    pub(crate) fn close_unread(&mut self) {
        self.forget_ended();
        let stalled = self.handles.iter_mut().filter_map(|(&id, handle)| {
            let now = handle.connection.upgrade()?.footprint.delivery();
            let before = std::mem::replace(&mut handle.delivery, now);
            (now? - before? < Footprint::STEP).then_some(id)
        });
        let stalled = stalled.collect();
        self.close(stalled);
    }

    fn candidates(&mut self, size: impl Fn(&Footprint) -> usize) -> Vec<Candidate<task::Id>> {
        self.forget_ended();
        let now = Instant::now();
        let describe = |(&id, handle): (&task::Id, &Handle)| {
            let connection = handle.connection.upgrade()?;
            Some(Candidate {
                id,
                holder: Holder::address(connection.peer),
                size: size(&connection.footprint),
                waited: connection.activity.waited(now),
            })
        };
        self.handles.iter().filter_map(describe).collect()
    }

    fn close(&mut self, ids: Vec<task::Id>) -> usize {
        for handle in ids.iter().filter_map(|id| self.handles.remove(id)) {
            handle.task.abort();
            self.shared.metrics.evicted_connections.inc();
        }
        ids.len()
    }

    /// Answers what has been asked, and closes everything by the drain deadline.
    pub(crate) async fn drain(mut self) {
        let deadlines = self.shared.deadlines;
        let finish = async {
            // Closing a connection between two requests would race with the second. During the
            // grace, that request is answered instead, and its response announces the close.
            let _ = timeout(deadlines.grace, self.reap_all()).await;
            self.handles.clear();
            self.reap_all().await;
        };
        if timeout(deadlines.drain, finish).await.is_err() {
            tracing::warn!(connections = self.tasks.len(), "closing at the drain deadline");
            self.tasks.shutdown().await;
        }
    }

    async fn reap_all(&mut self) {
        while self.reap().await.is_some() {}
    }
}

impl Counted {
    fn new(shared: &Shared) -> Self {
        shared.metrics.open_connections.inc();
        Self(shared.metrics.open_connections.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
