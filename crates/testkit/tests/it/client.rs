use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::thread::{self, JoinHandle};

use shorthop_testkit::HttpClient;

/// A server that accepts one connection, sends `replies` in turn, and returns its peer.
fn serving(replies: &'static [&str]) -> (HttpClient, JoinHandle<IpAddr>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = HttpClient::new(listener.local_addr().unwrap().port());
    let server = thread::spawn(move || {
        let (stream, peer) = listener.accept().unwrap();
        let mut lines = BufReader::new(&stream).lines();
        for reply in replies {
            lines.find(|line| line.as_ref().unwrap().is_empty()).unwrap().unwrap();
            (&stream).write_all(reply.as_bytes()).unwrap();
        }
        peer.ip()
    });
    (client, server)
}

#[test]
fn every_framing_is_read_on_one_connection() {
    let (client, server) = serving(&[
        "HTTP/1.1 201 Created\r\nLocation: /a\r\nContent-Length: 7\r\n\r\n{\"n\":1}",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n",
        "HTTP/1.1 204 No Content\r\n\r\n",
        "HTTP/1.1 200 OK\r\n\r\nto the end",
    ]);
    let source = Ipv4Addr::new(127, 0, 0, 9);
    let mut client = client.with_source(source);
    let first = client.get("/");
    assert_eq!((first.status, first.header("location")), (201, Some("/a")));
    assert_eq!(first.json()["n"], 1);
    assert_eq!(client.get("/").text(), "abc");
    assert_eq!(client.send("HEAD", "/", &[], b"").unwrap().bytes(), b"");
    assert_eq!(client.get("/").status, 204);
    assert_eq!(client.get("/").text(), "to the end");
    assert_eq!(server.join().unwrap(), source);
}

#[test]
fn a_reply_cut_short_is_an_error() {
    let (mut client, _server) = serving(&["HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"]);
    assert_eq!(client.try_get("/").unwrap_err().kind(), ErrorKind::UnexpectedEof);
}
