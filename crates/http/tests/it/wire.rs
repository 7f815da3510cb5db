//! A bare connection, for requests that are slow, partial or malformed.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use socket2::{Domain, Socket, Type};

pub(crate) const GET: &str = "GET / HTTP/1.1\r\nhost: a\r\n\r\n";
pub(crate) const HOLD: &str = "GET /hold HTTP/1.1\r\nhost: a\r\n\r\n";
/// Half of a request; `"cd"` completes it.
pub(crate) const HALF_A_POST: &str =
    "POST /echo HTTP/1.1\r\nhost: a\r\ncontent-length: 4\r\n\r\nab";

pub(crate) struct Wire(BufReader<TcpStream>);

impl Wire {
    pub(crate) fn connect(address: SocketAddr) -> Self {
        Self::over(TcpStream::connect(address).unwrap())
    }

    pub(crate) fn over(stream: TcpStream) -> Self {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self(BufReader::new(stream))
    }

    pub(crate) fn stream(&self) -> &TcpStream {
        self.0.get_ref()
    }

    #[track_caller]
    pub(crate) fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.stream().write_all(bytes.as_ref()).unwrap();
    }

    /// Reads one response, which must have `status`, and returns its text.
    #[track_caller]
    pub(crate) fn expect(&mut self, status: u16) -> String {
        let mut text = String::new();
        while !text.ends_with("\r\n\r\n") {
            assert_ne!(self.0.read_line(&mut text).unwrap(), 0, "closed after {text:?}");
        }
        assert_eq!(text.split(' ').nth(1), Some(status.to_string().as_str()), "{text}");
        let length = text.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        (&mut self.0).take(length).read_to_string(&mut text).unwrap();
        text
    }

    /// Waits for the server to close the connection without saying more.
    #[track_caller]
    pub(crate) fn expect_close(&mut self) {
        let end = self.0.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(end, Ok(0) | Err(ErrorKind::ConnectionReset)), "{end:?}");
    }
}

/// Connects from 127.0.0.`host`.
pub(crate) fn connect_from(host: u8, address: SocketAddr) -> TcpStream {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, host], 0)).into()).unwrap();
    socket.connect(&address.into()).unwrap();
    socket.into()
}
