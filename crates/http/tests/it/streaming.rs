//! Replies that are made as they are sent.

use std::io::Read;

use shorthop_testkit::{HttpClient, eventually};

use crate::running::Running;
use crate::wire::Wire;

#[test]
fn a_reply_is_made_only_as_fast_as_it_is_read() {
    let server = Running::start(&[]);
    let mut wire = Wire::connect(server.address);
    wire.send("GET /stream HTTP/1.1\r\nhost: a\r\n\r\n");
    eventually("the first piece", || server.gate.arrived() > 0);
    // The server has one thread, which an endless reply would never give up.
    assert_eq!(HttpClient::new(server.address.port()).get("/").text(), "hello");
    assert!(server.gate.arrived() < 50, "the sockets' buffers hold less");

    wire.stream().read_exact(&mut vec![0; 60 << 20]).unwrap();
    assert!((60..110).contains(&server.gate.arrived()));
}

#[test]
fn a_reply_that_breaks_off_does_not_pass_for_whole() {
    let server = Running::start(&[]);
    HttpClient::new(server.address.port()).try_get("/stream?3").unwrap_err();
    assert_eq!(server.gate.arrived(), 4);
}
