//! The set of open connections: keeping it within its bounds, and draining it.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use shorthop_shares::Holder;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{Instant, timeout};

use crate::accept::Port;
use crate::connection::Connection;
use crate::eviction::{self, Candidate};
use crate::exchange::App;
use crate::memory::Footprint;
use crate::shared::Shared;

/// A client that has had less time than this to make its move is not evicted for a new connection.
const FAIR_WAIT: Duration = Duration::from_millis(50);

/// Finding the longest-waiting connections visits all of them, so one in this many goes at once.
const EVICTION_SHARE: usize = 64;

pub(crate) struct OpenConnections {
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
    /// The connections that have not been told to close.
    handles: HashMap<task::Id, Handle>,
}

struct Handle {
    connection: Arc<Connection>,
    task: AbortHandle,
    /// How far its replies had got at the last look, if some were unsent.
    delivery: Option<usize>,
    /// Dropping this asks the connection to close once its requests are answered.
    _stop: oneshot::Sender<()>,
}

impl OpenConnections {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, tasks: JoinSet::new(), handles: HashMap::new() }
    }

    pub(crate) fn spawn(&mut self, stream: TcpStream, peer: SocketAddr, port: Port, app: impl App) {
        let connection = Arc::new(Connection::new(Arc::clone(&self.shared), peer.ip(), port));
        let (_stop, stop) = oneshot::channel();
        let task = self.tasks.spawn(Arc::clone(&connection).run(stream, app, stop));
        self.handles.insert(task.id(), Handle { connection, task, delivery: None, _stop });
        self.shared.metrics.open_connections.inc();
    }

    /// Waits for a connection to end and forgets it. `None` when none is open.
    pub(crate) async fn reap(&mut self) -> Option<()> {
        let ended = self.tasks.join_next_with_id().await?;
        self.handles.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        self.shared.metrics.open_connections.dec();
        Some(())
    }

    /// Waits until no more than the cap are open. Meanwhile new clients queue in the kernel.
    pub(crate) async fn enforce_cap(&mut self) {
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
        let stalled = self.handles.iter_mut().filter_map(|(&id, handle)| {
            let now = handle.connection.footprint.delivery();
            let before = std::mem::replace(&mut handle.delivery, now);
            (now? - before? < Footprint::STEP).then_some(id)
        });
        let stalled = stalled.collect();
        self.close(stalled);
    }

    fn candidates(&self, size: impl Fn(&Footprint) -> usize) -> Vec<Candidate<task::Id>> {
        let now = Instant::now();
        let describe = |(&id, Handle { connection, .. }): (&task::Id, &Handle)| Candidate {
            id,
            holder: Holder::address(connection.peer),
            size: size(&connection.footprint),
            waited: connection.activity.waited(now),
        };
        self.handles.iter().map(describe).collect()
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
