//! The life of one connection: handshake, requests, close.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use http::Request;
use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_util::io::InspectReader;

use crate::connection::{Connection, Port};
use crate::exchange::{App, respond};
use crate::frames::Frames;
use crate::memory::{HTTP2_BYTES, TLS_BYTES};
use crate::socket::Socket;
use crate::streams::{Executor, MAX_HTTP2_STREAMS, RunToEnd};
use crate::tcp::Tcp;
use crate::tls::{ALPN_HTTP2, Tls};

/// Room for a query with a URL of 4,096 four-byte characters, all percent-encoded.
const MAX_HEAD_BYTES: u32 = 65_536;
const HTTP2_WINDOW_BYTES: u32 = 128 * 1024;

/// How long a closing connection may take to flush, or to have its GOAWAY acknowledged.
const FAREWELL: Duration = Duration::from_secs(1);

/// Ends when the server wants the connection closed.
pub(crate) type Stop = oneshot::Receiver<()>;

impl Connection {
    pub(crate) async fn run(self: Arc<Self>, tcp: Tcp, app: impl App, stop: Stop) {
        let tls = self.shared.tls.as_ref().filter(|_| self.port == Port::Main);
        let socket = Socket::new(tcp, &self.footprint, tls.is_some());
        let result = match tls {
            None => socket.sending(pin!(self.http1(&socket, app, stop))).await,
            // Boxed so that cleartext connections do not carry room for TLS and HTTP/2.
            Some(tls) => {
                socket.sending(Box::pin(self.https(tls, &socket, app, stop)).as_mut()).await
            }
        };
        let refused_head = result.is_err_and(|error| error.is_parse());
        socket.close(refused_head || self.has_unread_body.load(Relaxed)).await;
    }

    async fn https(
        self: &Arc<Self>,
        tls: &Tls,
        socket: &Socket<'_>,
        app: impl App,
        mut stop: Stop,
    ) -> hyper::Result<()> {
        self.footprint.add(TLS_BYTES);
        let handshake = timeout(self.shared.deadlines.handshake, tls.acceptor().accept(socket));
        let handshake = tokio::select! {
            biased;
            handshake = handshake => handshake,
            _ = &mut stop => return Ok(()),
        };
        let Ok(Ok(stream)) = handshake else { return Ok(()) };
        if stream.get_ref().1.alpn_protocol() == Some(ALPN_HTTP2) {
            self.http2(stream, app, stop).await
        } else {
            self.http1(stream, app, stop).await
        }
    }

    async fn http1(
        self: &Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        app: impl App,
        stop: Stop,
    ) -> hyper::Result<()> {
        let service = service_fn(|request| respond(Arc::clone(self), app.clone(), request));
        let protocol = http1::Builder::new()
            .header_read_timeout(None)
            .max_header_size(MAX_HEAD_BYTES as usize)
            .max_buf_size(MAX_HEAD_BYTES as usize)
            // Answers clients that close their sending side early. It also stops hyper watching
            // for that, which costs a second read buffer for each request.
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service);
        self.drive(pin!(protocol), http1::Connection::graceful_shutdown, stop).await
    }

    async fn http2(
        self: &Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        app: impl App,
        stop: Stop,
    ) -> hyper::Result<()> {
        self.footprint.add(HTTP2_BYTES);
        let mut frames = Frames::new();
        let stream = InspectReader::new(stream, |bytes| {
            if frames.begins_split_head(bytes) {
                self.footprint.note_split_head();
            }
        });
        let service = service_fn(|request: Request<Incoming>| {
            let path = request.uri().path_and_query().map_or("", |path| path.as_str());
            let stream = self.footprint.open_stream(request.headers(), path);
            let response = respond(Arc::clone(self), app.clone(), request);
            RunToEnd::new(async move {
                let _stream = stream;
                response.await
            })
        });
        let protocol = http2::Builder::new(Executor::default())
            .max_header_list_size(MAX_HEAD_BYTES)
            .max_concurrent_streams(MAX_HTTP2_STREAMS)
            .initial_stream_window_size(HTTP2_WINDOW_BYTES)
            .initial_connection_window_size(HTTP2_WINDOW_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        self.drive(pin!(protocol), http2::Connection::graceful_shutdown, stop).await
    }

    /// Runs the protocol until it ends, the client misses a deadline, or the server stops.
    async fn drive<P: Future<Output = hyper::Result<()>>>(
        &self,
        mut protocol: Pin<&mut P>,
        begin_closing: fn(Pin<&mut P>),
        stop: Stop,
    ) -> hyper::Result<()> {
        let deadlines = &self.shared.deadlines;
        // The protocol goes first, so that a request that has arrived is read before any close.
        tokio::select! {
            biased;
            result = &mut protocol => return result,
            () = self.activity.abandoned(deadlines) => {}
            _ = stop => {}
        }
        begin_closing(protocol.as_mut());
        tokio::select! {
            biased;
            result = protocol => result,
            () = self.activity.idle_for(FAREWELL) => Ok(()),
        }
    }
}
