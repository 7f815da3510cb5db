//! Clients and handlers that take too long.

use std::io::{Read, Write};

use shorthop_testkit::eventually;

use crate::running::{Running, SOON};
use crate::wire::{GET, HALF_A_POST, HOLD, Wire};

/// Sends a header a byte at a time, until the server hangs up.
fn dribble(wire: &mut Wire) {
    wire.send("GET / HTTP/1.1\r\nhost: a\r\nx-slow: ");
    eventually("the server hangs up", || wire.stream().write_all(b"a").is_err());
}

#[test]
fn the_first_head_has_a_deadline_that_bytes_do_not_extend() {
    let server = Running::start_with(&[], |server| server.deadlines().headers = SOON * 5);
    let mut prompt = server.send(GET);
    prompt.expect(200);
    let mut silent = server.send("");
    dribble(&mut server.send(""));
    silent.expect_close();
    prompt.send(GET);
    prompt.expect(200);
}

#[test]
fn later_heads_have_the_idle_deadline() {
    let server = Running::start_with(&[], |server| server.deadlines().idle = SOON * 5);
    let [mut idle, mut slow] = [server.send(GET), server.send(GET)];
    idle.expect(200);
    slow.expect(200);
    dribble(&mut slow);
    idle.expect_close();
}

#[test]
fn a_connection_with_a_request_under_way_is_not_idle() {
    let server = Running::start_with(&[], |server| server.deadlines().idle = SOON * 5);
    let [mut held, mut sending] = [server.send(HOLD), server.send(HALF_A_POST)];
    server.gate.wait_for(1);
    server.send("").expect_close();
    server.gate.open();
    sending.send("cd");
    for wire in [&mut held, &mut sending] {
        assert!(!wire.expect(200).contains("connection: close"));
    }
}

#[test]
fn a_client_that_stops_reading_is_dropped() {
    let server = Running::start_with(&[], |server| server.deadlines().idle = SOON * 5);
    let wire = server.send("GET /huge HTTP/1.1\r\nhost: a\r\n\r\n");
    wire.stream().read_exact(&mut [0]).unwrap();
    server.wait_for_connections(0);
}

#[test]
fn a_handler_past_its_deadline_is_503_and_gives_up_its_place() {
    let server =
        Running::start_with(&["--max-requests", "1"], |server| server.deadlines().request = SOON);
    let mut client = server.client();
    let reply = client.get("/hold");
    assert_eq!((reply.status, reply.header("retry-after")), (503, Some("1")));
    assert_eq!(reply.json()["error"]["code"], "overloaded");
    assert_eq!(client.get("/").status, 200);
}
