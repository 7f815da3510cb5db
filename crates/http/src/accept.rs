//! The listening sockets and their accept loop.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use socket2::{Domain, Socket, Type};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::Error;
use crate::connection::Port;
use crate::exchange::App;
use crate::open_connections::OpenConnections;
use crate::shared::Shared;
use crate::throttle::Throttle;

const BACKLOG: i32 = 4_096;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);

/// Freeing memory visits every connection, so it is not done more often than this.
const FREE_MEMORY_EVERY: Duration = Duration::from_millis(20);

/// What the kernel keeps of a reply that it cannot send yet. Its default is megabytes.
#[cfg(target_os = "linux")]
const UNSENT_IN_KERNEL: u32 = 64 * 1024;

pub(crate) struct Listener {
    /// Not tokio's listener, which would register every connection with the runtime.
    socket: AsyncFd<TcpListener>,
    pub(crate) address: SocketAddr,
    /// Its connections share every bound with the first socket's.
    plain: Option<AsyncFd<TcpListener>>,
}

impl Listener {
    pub(crate) fn bind(setting: &'static str, address: SocketAddr) -> Result<Self, Error> {
        let listen = || {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            socket.set_nonblocking(true)?;
            socket.set_reuse_address(true)?;
            // Accepted connections inherit these two, and work without the second.
            socket.set_tcp_nodelay(true)?;
            #[cfg(target_os = "linux")]
            let _ = socket.set_tcp_notsent_lowat(UNSENT_IN_KERNEL);
            socket.bind(&address.into())?;
            socket.listen(BACKLOG)?;
            let socket = TcpListener::from_std(socket.into());
            let address = socket.local_addr()?;
            #[allow(deprecated, reason = "it is sound for a type that owns its descriptor")]
            let socket = AsyncFd::with_interest(socket, Interest::READABLE)?;
            Ok(Self { socket, address, plain: None })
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
            if let Err(error) = close(socket.into_inner(), port, &mut open, &app) {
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
        let main = self.socket.async_io(Interest::READABLE, accept_waiting);
        let Some(plain) = &self.plain else { return (main.await, Port::Main) };
        tokio::select! {
            accepted = main => (accepted, Port::Main),
            accepted = plain.async_io(Interest::READABLE, accept_waiting) => (accepted, Port::Plain),
        }
    }
}

/// Asks first, because Linux makes a whole socket before `accept` finds that nobody is waiting.
fn accept_waiting(socket: &TcpListener) -> io::Result<(TcpStream, SocketAddr)> {
    match poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&Timespec::default())) {
        Ok(0) => Err(ErrorKind::WouldBlock.into()),
        _ => socket.accept(),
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
    for _ in 0..=BACKLOG {
        match socket.accept() {
            Ok((stream, peer)) => open.spawn(stream, peer, port, app.clone()),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_accepted_connection_sends_without_delay() {
        let listener = Listener::bind("--listen", ([127, 0, 0, 1], 0).into()).unwrap();
        let _client = std::net::TcpStream::connect(listener.address).unwrap();
        let (stream, _) = listener.next().await.0.unwrap();
        assert!(stream.nodelay().unwrap());
    }
}
