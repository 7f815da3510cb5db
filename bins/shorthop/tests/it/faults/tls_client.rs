//! A client that speaks TLS, and HTTP/2 or HTTP/1.1 inside it, to a port on loopback.

use std::io;
use std::sync::Arc;

use http::{Request, Response, Version};
use http_body_util::BodyExt;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use shorthop_testkit::Certificates;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

pub(super) enum TlsClient {
    Http1(http1::SendRequest<String>),
    Http2(http2::SendRequest<String>),
}

impl TlsClient {
    /// Trusts only the authority of `issued`, whose certificate must name `localhost`.
    pub(super) async fn connect(
        port: u16,
        issued: &Certificates,
        version: Version,
    ) -> io::Result<Self> {
        let roots = shorthop_tls::read_roots(issued.ca_path()).unwrap();
        let mut config = shorthop_tls::client_config(Arc::new(roots));
        config.alpn_protocols =
            vec![if version == Version::HTTP_2 { "h2" } else { "http/1.1" }.into()];
        let (name, tcp) =
            ("localhost".try_into().unwrap(), TcpStream::connect(("127.0.0.1", port)).await?);
        let stream = TokioIo::new(TlsConnector::from(Arc::new(config)).connect(name, tcp).await?);
        Ok(if version == Version::HTTP_2 {
            let mut builder = http2::Builder::new(TokioExecutor::new());
            let (sender, connection) =
                builder.max_header_list_size(1 << 17).handshake(stream).await.unwrap();
            tokio::spawn(connection);
            Self::Http2(sender)
        } else {
            let (sender, connection) = http1::handshake(stream).await.unwrap();
            tokio::spawn(connection);
            Self::Http1(sender)
        })
    }

    pub(super) async fn get(&mut self, host: &str, path: &str) -> Response<String> {
        self.send(Request::get(path), host, String::new()).await
    }

    pub(super) async fn send(
        &mut self,
        head: http::request::Builder,
        host: &str,
        body: String,
    ) -> Response<String> {
        let response = match self {
            Self::Http1(sender) => {
                sender.ready().await.unwrap();
                sender.send_request(head.header("host", host).body(body).unwrap()).await
            }
            Self::Http2(sender) => {
                let url = format!("https://{host}{}", head.uri_ref().unwrap());
                sender.send_request(head.uri(url).body(body).unwrap()).await
            }
        };
        let (head, body) = response.unwrap().into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        Response::from_parts(head, String::from_utf8_lossy(&body).into_owned())
    }
}
