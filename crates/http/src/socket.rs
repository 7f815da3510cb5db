//! A client's TCP connection: how it is written to, and how it is closed.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use crate::memory::Footprint;

const LINGER: Duration = Duration::from_secs(2);
const LINGER_BYTES: u64 = 64 << 20;

pub(crate) struct Socket<'a> {
    stream: TcpStream,
    footprint: &'a Footprint,
    is_tls: bool,
}

impl<'a> Socket<'a> {
    pub(crate) fn new(stream: TcpStream, footprint: &'a Footprint, is_tls: bool) -> Self {
        // This fails only if the client has gone, which the first read reports.
        let _ = stream.set_nodelay(true);
        Self { stream, footprint, is_tls }
    }

    /// Closing on unread input resets the connection, which can destroy a response that the client
    /// has not read yet. So while more is expected or waiting, it is read and thrown away.
    pub(crate) async fn close(self, expect_more: bool) {
        if expect_more || matches!(self.stream.try_read(&mut [0]), Ok(1)) {
            let (mut rest, mut sink) = (self.stream.take(LINGER_BYTES), tokio::io::sink());
            let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut rest, &mut sink)).await;
        }
    }

    fn note_write(&self, result: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        match result {
            Poll::Ready(Ok(bytes)) => self.footprint.note_written(bytes),
            Poll::Pending if self.is_tls => self.footprint.note_blocked(),
            _ => {}
        }
        result
    }
}

impl AsyncRead for Socket<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.footprint.is_too_large() {
            return Poll::Ready(Err(io::ErrorKind::OutOfMemory.into()));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        self.footprint.note_read(buffer.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let result = Pin::new(&mut self.stream).poll_write(cx, bytes);
        self.note_write(result)
    }

    /// A response without a body is one slice, and `send` skips the file layer that `writev` goes
    /// through. Having hyper flatten every response would too, but each connection would then
    /// keep a buffer as large as its largest response.
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if let [only] = slices {
            return self.poll_write(cx, only);
        }
        let result = Pin::new(&mut self.stream).poll_write_vectored(cx, slices);
        self.note_write(result)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
