//! Servers with a certificate, and their clients.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use shorthop_http::Server;
use shorthop_testkit::Certificates;
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio_rustls::{TlsConnector, client::TlsStream};

use crate::running::Running;
use crate::wire::connect_from;

pub(crate) fn certificates() -> Certificates {
    Certificates::new(&["localhost"])
}

pub(crate) fn start(issued: &Certificates, flags: &[&str], prepare: fn(&mut Server)) -> Running {
    let (cert, key) = (issued.cert_path(), issued.key_path());
    let tls = ["--tls-cert", cert.to_str().unwrap(), "--tls-key", key.to_str().unwrap()];
    Running::start_with(&[&tls, flags].concat(), prepare)
}

/// Connects, trusting only the authority of `issued`.
pub(crate) async fn connect(
    server: &Running,
    issued: &Certificates,
    protocols: &[&str],
) -> io::Result<TlsStream<TcpStream>> {
    shake_hands(TcpStream::connect(server.address).await?, issued, protocols).await
}

async fn shake_hands(
    stream: TcpStream,
    issued: &Certificates,
    protocols: &[&str],
) -> io::Result<TlsStream<TcpStream>> {
    let roots = shorthop_tls::read_roots(issued.ca_path()).unwrap();
    let mut config = shorthop_tls::client_config(Arc::new(roots));
    config.alpn_protocols = protocols.iter().map(|name| name.as_bytes().to_vec()).collect();
    TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), stream).await
}

pub(crate) struct Http2 {
    sender: http2::SendRequest<Full<Bytes>>,
    pub(crate) connection: JoinHandle<hyper::Result<()>>,
}

impl Http2 {
    pub(crate) async fn connect(server: &Running, issued: &Certificates) -> Self {
        Self::connect_from(1, server, issued).await
    }

    /// Connects from 127.0.0.`host`.
    pub(crate) async fn connect_from(host: u8, server: &Running, issued: &Certificates) -> Self {
        let stream = connect_from(host, server.address);
        stream.set_nonblocking(true).unwrap();
        let stream = TcpStream::from_std(stream).unwrap();
        let stream = TokioIo::new(shake_hands(stream, issued, &["h2", "http/1.1"]).await.unwrap());
        let (sender, connection) = http2::handshake(TokioExecutor::new(), stream).await.unwrap();
        Self { sender, connection: tokio::spawn(connection) }
    }

    /// Queues the request at once; the future is its whole response.
    pub(crate) fn send(
        &mut self,
        method: &str,
        path: &str,
        body: &[u8],
    ) -> impl Future<Output = http::Response<Bytes>> + use<> {
        let request =
            http::Request::builder().method(method).uri(format!("https://localhost{path}"));
        self.send_request(request.body(body.to_vec().into()).unwrap())
    }

    pub(crate) fn send_request(
        &mut self,
        request: http::Request<Full<Bytes>>,
    ) -> impl Future<Output = http::Response<Bytes>> + use<> {
        let response = self.sender.send_request(request);
        async move {
            let (parts, body) = response.await.unwrap().into_parts();
            http::Response::from_parts(parts, body.collect().await.unwrap().to_bytes())
        }
    }
}
