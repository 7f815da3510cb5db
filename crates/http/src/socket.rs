//! A client's connection as hyper and rustls see it: how it is written to, and how it is closed.
//!
//! A packet costs more than all the work on a small reply, and TLS and HTTP/2 each flush a few
//! bytes at every step. So small writes are gathered, and sent when the connection next has to wait.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};

use crate::memory::Footprint;
use crate::tcp::Tcp;

/// The most that is gathered. A larger write goes straight to the kernel.
const GATHERED_BYTES: usize = 4096;

const LINGER: Duration = Duration::from_secs(2);
const LINGER_BYTES: u64 = 64 << 20;

/// It is read and written through `&Socket`, inside [`Socket::sending`].
pub(crate) struct Socket<'a>(
    /// One task uses it, so the lock is never waited for.
    Mutex<State<'a>>,
);

struct State<'a> {
    tcp: Tcp,
    gathered: Vec<u8>,
    footprint: &'a Footprint,
    is_tls: bool,
    /// Gathered bytes could not be sent, so nothing may follow them.
    is_broken: bool,
}

impl<'a> Socket<'a> {
    pub(crate) fn new(tcp: Tcp, footprint: &'a Footprint, is_tls: bool) -> Self {
        Self(Mutex::new(State { tcp, gathered: Vec::new(), footprint, is_tls, is_broken: false }))
    }

    /// Runs `work`, and sends what it has written whenever it waits or ends.
    pub(crate) async fn sending<F: Future>(&self, mut work: Pin<&mut F>) -> F::Output {
        poll_fn(|cx| {
            let output = work.as_mut().poll(cx);
            let mut state = self.0.lock();
            if let Poll::Ready(Err(_)) = state.poll_send_gathered(cx) {
                state.is_broken = true;
                let _ = state.tcp.stop_writing();
            }
            output
        })
        .await
    }

    /// Closing on unread input resets the connection, which can destroy a response that the client
    /// has not read yet. So while more is expected or waiting, it is read and thrown away.
    pub(crate) async fn close(self, expect_more: bool) {
        let tcp = self.0.into_inner().tcp;
        if (expect_more || tcp.has_input()) && tcp.stop_writing().is_ok() {
            let (mut rest, mut sink) = (tcp.take(LINGER_BYTES), tokio::io::sink());
            let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut rest, &mut sink)).await;
        }
    }
}

impl State<'_> {
    fn poll_send(
        &mut self,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let result = self.tcp.poll_write(cx, slices);
        match result {
            Poll::Ready(Ok(bytes)) => self.footprint.note_written(bytes),
            Poll::Pending if self.is_tls => self.footprint.note_blocked(),
            _ => {}
        }
        result
    }

    /// The buffer is freed afterwards, so that an idle connection has none.
    fn poll_send_gathered(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut gathered = std::mem::take(&mut self.gathered);
        while !gathered.is_empty() {
            let Poll::Ready(sent) = self.poll_send(cx, &[IoSlice::new(&gathered)])? else {
                self.gathered = gathered;
                return Poll::Pending;
            };
            gathered.drain(..sent);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncRead for &Socket<'_> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let State { tcp, footprint, .. } = &mut *self.0.lock();
        if footprint.is_too_large() {
            return Poll::Ready(Err(io::ErrorKind::OutOfMemory.into()));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(tcp).poll_read(cx, buffer))?;
        footprint.note_read(buffer.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for &Socket<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.0.lock();
        if state.is_broken {
            return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        }
        let bytes: usize = slices.iter().map(|slice| slice.len()).sum();
        if state.gathered.len() + bytes > GATHERED_BYTES {
            ready!(state.poll_send_gathered(cx))?;
            return state.poll_send(cx, slices);
        }
        state.gathered.reserve(bytes);
        slices.iter().for_each(|slice| state.gathered.extend_from_slice(slice));
        Poll::Ready(Ok(bytes))
    }

    /// Otherwise hyper would copy every response, and keep a buffer as large as the largest.
    fn is_write_vectored(&self) -> bool {
        true
    }

    /// [`Socket::sending`] does it.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// Sends the last bytes and the end of the stream in one packet. That cannot wait for
    /// [`Socket::close`]: if input came just then, the reset would discard them.
    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut state = self.0.lock();
        if state.gathered.is_empty() {
            return Poll::Ready(Ok(()));
        }
        let queued = state.tcp.write_last(&state.gathered).unwrap_or(0);
        state.gathered.drain(..queued);
        ready!(state.poll_send_gathered(cx))?;
        Poll::Ready(state.tcp.stop_writing())
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use shorthop_shares::Holder;
    use tokio::io::AsyncWriteExt;

    use super::*;
    use crate::memory::Memory;

    #[tokio::test]
    async fn small_writes_to_a_client_that_has_gone_come_to_fail() {
        let (tcp, client) = crate::tcp::tests::pair();
        let footprint = Footprint::new(Memory::for_connections(1), Holder::account(0));
        let socket = Socket::new(tcp, &footprint, false);
        drop(client);
        let fails = async || socket.sending(pin!((&socket).write_all(b"a"))).await.is_err();
        shorthop_testkit::eventually_async("a failed write", fails).await;
    }
}
