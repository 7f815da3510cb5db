//! The limits on request bodies.

use std::convert::Infallible;
use std::net::Shutdown;

use bytes::Bytes;
use futures_util::stream;
use http_body::Frame;
use http_body_util::StreamBody;
use shorthop_http::{Body, BodyError, MAX_BODY_BYTES, read_body};

use crate::running::{Running, SOON};
use crate::wire::{GET, HALF_A_POST};

fn sized(length: usize) -> String {
    format!(
        "POST /echo HTTP/1.1\r\nhost: a\r\ncontent-length: {length}\r\n\r\n{}",
        "x".repeat(length)
    )
}

fn chunked(length: usize) -> String {
    let head = "POST /echo HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n";
    format!("{head}1\r\nx\r\n{:x}\r\n{}\r\n0\r\n\r\n", length - 1, "x".repeat(length - 1))
}

#[test]
fn a_body_may_take_64_kib_with_or_without_a_length() {
    let server = Running::start(&[]);
    for request in [sized, chunked] {
        let echo = server.send(request(65_536)).expect(200);
        assert!(echo.ends_with(&format!("\r\n{}", "x".repeat(65_536))));
        server.send(request(65_537)).expect(413);
    }
}

#[test]
fn a_client_that_sends_everything_before_reading_gets_the_refusal() {
    let server = Running::start(&[]);
    for request in [sized, chunked] {
        assert!(server.send(request(16 << 20)).expect(413).contains("connection: close"));
    }
}

#[test]
fn a_declared_excess_is_refused_unsent_and_the_linger_is_bounded() {
    let server = Running::start(&[]);
    let mut wire = server.send(
        "POST /echo HTTP/1.1\r\nhost: a\r\nexpect: 100-continue\r\ncontent-length: 65537\r\n\r\n",
    );
    wire.expect(413);
    server.wait_for_connections(0);
}

#[test]
fn a_body_that_stalls_times_out() {
    let server = Running::start_with(&[], |server| server.deadlines().body = SOON);
    let mut wire = server.send(HALF_A_POST);
    wire.expect(408);
    wire.expect_close();
}

#[test]
fn a_body_cut_short_is_broken() {
    let server = Running::start(&[]);
    let mut wire = server.send(HALF_A_POST);
    wire.stream().shutdown(Shutdown::Write).unwrap();
    wire.expect(400);
}

#[test]
fn a_body_that_the_service_ignores_leaves_the_connection_usable() {
    let server = Running::start(&[]);
    let mut wire = server.send(sized(60_000).replace("/echo", "/") + GET);
    wire.expect(200);
    wire.expect(200);
}

#[tokio::test(start_paused = true)]
async fn bodies_from_other_servers_have_the_same_limits() {
    let full = |length| Body::from(vec![0; length]);
    assert_eq!(read_body(full(MAX_BODY_BYTES)).await.unwrap().len(), MAX_BODY_BYTES);
    assert_eq!(read_body(full(MAX_BODY_BYTES + 1)).await, Err(BodyError::TooLarge));

    let endless = stream::repeat_with(|| Ok::<_, Infallible>(Frame::data(Bytes::from("x"))));
    assert_eq!(read_body(StreamBody::new(endless)).await, Err(BodyError::TooLarge));
    let silent = stream::pending::<Result<Frame<Bytes>, Infallible>>();
    assert_eq!(read_body(StreamBody::new(silent)).await, Err(BodyError::TimedOut));
    let failing = stream::iter([Err::<Frame<Bytes>, _>("reset")]);
    assert_eq!(read_body(StreamBody::new(failing)).await, Err(BodyError::Broken));
}
