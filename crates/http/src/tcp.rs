//! An accepted TCP connection, which the runtime watches only once there is something to wait for.
//!
//! Registering a socket and removing it again are two system calls, and a turn of the event loop
//! before the first read. A visitor who asks once and has the server close needs none of that.

use std::io::{self, ErrorKind, IoSlice, Read};
use std::mem;
use std::net::Shutdown;
use std::pin::Pin;
use std::task::{Context, Poll};

use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// Enough for a browser's request, or the start of its TLS handshake.
const FIRST_READ_BYTES: usize = 2048;

pub(crate) enum Tcp {
    /// The stream must not block.
    Unwatched {
        stream: std::net::TcpStream,
        was_read: bool,
    },
    Watched(TcpStream),
    /// The runtime could not take it.
    Closed,
}

impl Tcp {
    pub(crate) fn new(stream: mio::net::TcpStream) -> Self {
        Self::Unwatched { stream: stream.into(), was_read: false }
    }

    /// Takes one byte, if one is waiting. This asks the kernel, as the runtime's view can lag.
    pub(crate) fn has_input(&self) -> bool {
        self.socket().is_ok_and(|socket| matches!((&*socket).read(&mut [0]), Ok(1)))
    }

    /// Writes without first asking the runtime, since a socket nearly always has room.
    pub(crate) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let socket = self.socket()?;
        let result = match slices {
            [only] => socket.send(only),
            _ => socket.send_vectored(slices),
        };
        match result {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Pin::new(self.watch()?).poll_write_vectored(cx, slices)
            }
            result => Poll::Ready(result),
        }
    }

    /// Queues what fits of `bytes` to leave in one packet with the end of the stream, which must follow.
    pub(crate) fn write_last(&self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(target_os = "linux")]
        let flags = rustix::net::SendFlags::MORE;
        #[cfg(not(target_os = "linux"))]
        let flags = rustix::net::SendFlags::empty();
        Ok(rustix::net::send(&*self.socket()?, bytes, flags)?)
    }

    /// Tells the client that nothing more will come, and goes on reading.
    pub(crate) fn stop_writing(&self) -> io::Result<()> {
        self.socket()?.shutdown(Shutdown::Write)
    }

    fn socket(&self) -> io::Result<SockRef<'_>> {
        match self {
            Self::Unwatched { stream, .. } => Ok(stream.into()),
            Self::Watched(stream) => Ok(stream.into()),
            Self::Closed => Err(ErrorKind::NotConnected.into()),
        }
    }

    fn watch(&mut self) -> io::Result<&mut TcpStream> {
        if matches!(self, Self::Unwatched { .. })
            && let Self::Unwatched { stream, .. } = mem::replace(self, Self::Closed)
        {
            *self = Self::Watched(TcpStream::from_std(stream)?);
        }
        match self {
            Self::Watched(stream) => Ok(stream),
            _ => Err(ErrorKind::NotConnected.into()),
        }
    }
}

impl AsyncRead for Tcp {
    /// Only the first read passes the runtime by, whose budget stops a fast client hogging a thread.
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if let Self::Unwatched { stream, was_read } = &mut *self
            && !mem::replace(was_read, true)
        {
            let room = buffer.remaining().min(FIRST_READ_BYTES);
            match stream.read(buffer.initialize_unfilled_to(room)) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return Poll::Ready(result.map(|bytes| buffer.advance(bytes))),
            }
        }
        Pin::new(self.watch()?).poll_read(cx, buffer)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::io::Write;

    use tokio::io::AsyncReadExt;

    use super::*;

    /// The server's end and the client's.
    pub(crate) fn pair() -> (Tcp, std::net::TcpStream) {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (stream, _) = listener.accept().unwrap();
        stream.set_nonblocking(true).unwrap();
        (Tcp::Unwatched { stream, was_read: false }, client)
    }

    #[tokio::test]
    async fn input_is_seen_before_the_runtime_has_heard_of_it() {
        let (mut tcp, mut client) = pair();
        for _ in 0..2 {
            client.write_all(b"a").unwrap();
            assert_eq!(tcp.read(&mut [0; 8]).await.unwrap(), 1);
        }
        assert!(!tcp.has_input());
        client.write_all(b"b").unwrap();
        shorthop_testkit::eventually("the byte", || tcp.has_input());
    }
}
