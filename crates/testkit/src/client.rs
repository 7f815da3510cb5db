//! A blocking HTTP/1.1 client for servers on loopback.

use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::panic::{RefUnwindSafe, UnwindSafe};

use serde_json::Value;
use socket2::{Domain, Socket, Type};

use crate::waiting::PATIENCE;
use crate::{Reply, TlsConnector, TlsStream};

/// One keep-alive connection, reopened when the server has closed it.
///
/// It never sends a request twice and follows no redirect, so a test can count what it sent.
#[derive(Debug)]
pub struct HttpClient {
    server: SocketAddr,
    source: Option<Ipv4Addr>,
    headers: Vec<(String, String)>,
    tls: Option<TlsConnector>,
    connection: Option<BufReader<Box<dyn Stream>>>,
}

// rustls's types would take these away.
impl UnwindSafe for HttpClient {}
impl RefUnwindSafe for HttpClient {}

trait Stream: Read + Write + Send + Sync + std::fmt::Debug {
    fn socket(&self) -> &TcpStream;
}

impl HttpClient {
    /// A client of `port` on 127.0.0.1. It sends no `User-Agent`, so its visits are not clicks.
    pub fn new(port: u16) -> Self {
        let server = (Ipv4Addr::LOCALHOST, port).into();
        Self { server, source: None, headers: Vec::new(), tls: None, connection: None }
    }

    /// Sends this header with every request.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sends a browser's `User-Agent`, so that its visits are clicks.
    #[must_use]
    pub fn like_a_browser(self) -> Self {
        let agent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
        self.with_header("User-Agent", agent)
    }

    /// Connects from another address in 127.0.0.0/8, which the server sees as another client.
    #[must_use]
    pub fn with_source(self, source: Ipv4Addr) -> Self {
        Self { source: Some(source), connection: None, ..self }
    }

    /// Speaks HTTPS.
    #[must_use]
    #[doc(hidden)]
    pub fn with_tls(self, tls: TlsConnector) -> Self {
        Self { tls: Some(tls), connection: None, ..self }
    }

    /// `GET path`, which must be answered.
    #[track_caller]
    pub fn get(&mut self, path: &str) -> Reply {
        self.try_get(path).unwrap_or_else(|error| panic!("GET {path}: {error}"))
    }

    /// `POST path` with a JSON body, which must be answered.
    #[track_caller]
    pub fn post(&mut self, path: &str, body: &Value) -> Reply {
        self.try_post(path, body).unwrap_or_else(|error| panic!("POST {path}: {error}"))
    }

    /// [`Self::get`] for a server that may be failing.
    pub fn try_get(&mut self, path: &str) -> io::Result<Reply> {
        self.send("GET", path, &[], b"")
    }

    /// [`Self::post`] for a server that may be failing.
    pub fn try_post(&mut self, path: &str, body: &Value) -> io::Result<Reply> {
        self.send(
            "POST",
            path,
            &[("Content-Type", "application/json")],
            body.to_string().as_bytes(),
        )
    }

    /// Sends any request. After `ConnectionRefused`, the server is sure not to have seen it.
    pub fn send(
        &mut self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> io::Result<Reply> {
        let standing = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let headers: Vec<_> = standing.chain(headers.iter().copied()).collect();
        let mut request = Vec::new();
        write!(request, "{method} {path} HTTP/1.1\r\n")?;
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("host")) {
            write!(request, "Host: {}\r\n", self.server)?;
        }
        for (name, value) in headers {
            write!(request, "{name}: {value}\r\n")?;
        }
        if !body.is_empty() {
            write!(request, "Content-Length: {}\r\n", body.len())?;
        }
        request.extend_from_slice(b"\r\n");
        request.extend_from_slice(body);

        let mut connection = match self.connection.take() {
            Some(open) if is_idle(open.get_ref().socket()) => open,
            _ => BufReader::new(self.connect()?),
        };
        // A server may refuse a body before all of it is sent, and that answer counts.
        let sent = connection.get_mut().write_all(&request);
        let reply = Reply::read(&mut connection, method == "HEAD")?;
        if sent.is_ok() && reply.header("connection") != Some("close") {
            self.connection = Some(connection);
        }
        Ok(reply)
    }

    fn connect(&self) -> io::Result<Box<dyn Stream>> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        if let Some(source) = self.source {
            socket.bind(&SocketAddr::from((source, 0)).into())?;
        }
        socket.connect_timeout(&self.server.into(), PATIENCE)?;
        let stream = TcpStream::from(socket);
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(match &self.tls {
            Some(tls) => Box::new(tls.connect(stream)?),
            None => Box::new(stream),
        })
    }
}

impl Stream for TcpStream {
    fn socket(&self) -> &TcpStream {
        self
    }
}

impl Stream for TlsStream {
    fn socket(&self) -> &TcpStream {
        &self.sock
    }
}

/// A closed connection has its end waiting to be read; an open one has nothing.
fn is_idle(stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).is_ok()
        && stream.peek(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        && stream.set_nonblocking(false).is_ok()
}
