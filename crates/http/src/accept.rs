//! The listening sockets and their accept loop.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::Error;
use crate::exchange::App;
use crate::open_connections::OpenConnections;
use crate::shared::Shared;
use crate::throttle::Throttle;

const BACKLOG: u32 = 4_096;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);

/// Freeing memory visits every connection, so it is not done more often than this.
const FREE_MEMORY_EVERY: Duration = Duration::from_millis(20);

/// What the kernel keeps of a reply that it cannot send yet. Its default is megabytes.
#[cfg(target_os = "linux")]
const UNSENT_IN_KERNEL: u32 = 64 * 1024;

pub(crate) struct Listener {
    socket: TcpListener,
    pub(crate) address: SocketAddr,
    /// Its connections share every bound with the first socket's.
    plain: Option<TcpListener>,
}

/// Which socket a connection came in on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Port {
    Main,
    /// It never speaks TLS.
    Plain,
}

impl Listener {
    pub(crate) fn bind(setting: &'static str, address: SocketAddr) -> Result<Self, Error> {
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            // Accepted connections inherit it, and work without it.
            #[cfg(target_os = "linux")]
            let _ = socket2::SockRef::from(&socket).set_tcp_notsent_lowat(UNSENT_IN_KERNEL);
            socket.bind(address)?;
            let socket = socket.listen(BACKLOG)?;
            Ok(Self { address: socket.local_addr()?, socket, plain: None })
        };
        listen().map_err(|cause| Error::Listen { setting, address, cause })
    }

    pub(crate) fn add_plain(&mut self, other: Self) {
        self.plain = Some(other.socket);
    }

    pub(crate) async fn serve(
        self,
        shared: Arc<Shared>,
        app: impl App,
        shutdown: impl Future<Output = ()>,
    ) {
        let mut open = OpenConnections::new(Arc::clone(&shared));
        tokio::select! {
            biased;
            () = shutdown => {}
            never = self.accept(&shared, &mut open, &app) => match never {},
        }
        shared.keep_alive.store(false, Relaxed);
        let plain = self.plain.map(|socket| (socket, Port::Plain));
        for (socket, port) in [(self.socket, Port::Main)].into_iter().chain(plain) {
            if let Err(error) = close(socket, port, &mut open, &app) {
                tracing::warn!(%error, "cannot accept the connections still queued");
            }
        }
        open.drain().await;
    }

    async fn accept(
        &self,
        shared: &Shared,
        open: &mut OpenConnections,
        app: &impl App,
    ) -> Infallible {
        let error_log = Throttle::new(1);
        let mut reply_deadlines = interval(shared.deadlines.reply.max(FREE_MEMORY_EVERY));
        reply_deadlines.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut too_full = pin!(shared.memory.exceeded_after(Duration::ZERO));
        loop {
            let (accepted, port) = tokio::select! {
                biased;
                () = &mut too_full => {
                    open.free_memory();
                    too_full.set(shared.memory.exceeded_after(FREE_MEMORY_EVERY));
                    continue;
                }
                _ = reply_deadlines.tick() => {
                    open.close_unread();
                    continue;
                }
                Some(()) = open.reap() => continue,
                accepted = self.next() => accepted,
            };
            match accepted {
                Ok((stream, peer)) => {
                    open.spawn(stream, peer, port, app.clone());
                    open.enforce_cap().await;
                }
                Err(error) if client_left(&error) => {}
                Err(error) => {
                    if let Some(suppressed) = error_log.admit(Instant::now()) {
                        tracing::error!(%error, suppressed, "cannot accept a connection");
                    }
                    if matches!(Errno::from_io_error(&error), Some(Errno::MFILE | Errno::NFILE)) {
                        open.evict();
                    }
                    sleep(PAUSE_AFTER_ERROR).await;
                }
            }
        }
    }

    async fn next(&self) -> (io::Result<(TcpStream, SocketAddr)>, Port) {
        let Some(plain) = &self.plain else { return (self.socket.accept().await, Port::Main) };
        tokio::select! {
            accepted = self.socket.accept() => (accepted, Port::Main),
            accepted = plain.accept() => (accepted, Port::Plain),
        }
    }
}

/// Stops listening. Clients in the kernel's queue count themselves connected and may have sent a
/// request, so they are taken in first. This asks the kernel, as Tokio's view can lag.
fn close(
    socket: TcpListener,
    port: Port,
    open: &mut OpenConnections,
    app: &impl App,
) -> io::Result<()> {
    let socket = socket.into_std()?;
    for _ in 0..=BACKLOG {
        match socket.accept() {
            Ok((stream, peer)) => {
                stream.set_nonblocking(true)?;
                open.spawn(TcpStream::from_std(stream)?, peer, port, app.clone());
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) if client_left(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn client_left(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset)
}
