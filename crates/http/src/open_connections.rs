//! The set of open connections: keeping it under the cap, and draining it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{Instant, timeout};

use crate::connection::Connection;
use crate::exchange::App;
use crate::shared::Shared;
use crate::socket::Socket;

/// A client that has had less time than this to make its move is never evicted.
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
    /// Dropping this asks the connection to close once its requests are answered.
    _stop: oneshot::Sender<()>,
}

impl OpenConnections {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, tasks: JoinSet::new(), handles: HashMap::new() }
    }

    pub(crate) fn spawn(&mut self, stream: TcpStream, peer: SocketAddr, app: impl App) {
        let connection = Arc::new(Connection::new(Arc::clone(&self.shared), peer.ip()));
        let (_stop, stop) = oneshot::channel();
        let task = self.tasks.spawn(Arc::clone(&connection).run(Socket::new(stream), app, stop));
        self.handles.insert(task.id(), Handle { connection, task, _stop });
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

    /// Closes the connections whose clients have kept them waiting longest, and says how many.
    pub(crate) fn evict(&mut self) -> usize {
        let now = Instant::now();
        let mut waiting: Vec<_> = (self.handles.iter())
            .map(|(&id, handle)| (handle.connection.activity.waited(now), id))
            .filter(|&(waited, _)| waited >= FAIR_WAIT)
            .collect();
        let batch = self.handles.len().div_ceil(EVICTION_SHARE);
        if waiting.len() > batch {
            waiting.select_nth_unstable_by_key(batch, |&(waited, _)| Reverse(waited));
            waiting.truncate(batch);
        }
        for handle in waiting.iter().filter_map(|(_, id)| self.handles.remove(id)) {
            handle.task.abort();
            self.shared.metrics.evicted_connections.inc();
        }
        waiting.len()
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
