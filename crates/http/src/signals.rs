//! The signals that stop a server.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

/// A future that ends at SIGTERM or Ctrl-C.
///
/// The handlers are installed by this call, so a signal that arrives before the future is first
/// polled is not lost. Call it inside a Tokio runtime.
pub fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
