//! Small writes are gathered, which must neither hold a reply back nor lose one.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use crate::running::Running;
use crate::wire::{GET, HOLD, Wire};

const LAST: &str = "GET / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n";

#[test]
fn a_reply_does_not_wait_for_the_next_one() {
    let server = Running::start(&[]);
    let mut wire = server.send([GET, HOLD].concat());
    assert!(wire.expect(200).ends_with("hello"));
    server.gate.open();
    assert!(wire.expect(200).ends_with("held"));
}

#[test]
fn replies_of_every_size_arrive_in_order_through_a_socket_that_fills() {
    let server = Running::start(&[]);
    let mut wire = Wire::connect(server.address);
    let sizes = || (0..3000).map(|number: usize| number * 37 % 5000);
    let mut sending = wire.stream().try_clone().unwrap();
    let sender = thread::spawn(move || {
        for size in sizes() {
            let head = format!("POST /echo HTTP/1.1\r\nhost: a\r\ncontent-length: {size}\r\n\r\n");
            sending.write_all((head + &"x".repeat(size)).as_bytes()).unwrap();
        }
        sending.write_all(LAST.as_bytes()).unwrap();
    });
    // The replies are 8 MB, so the server has had to stop long before this is over.
    thread::sleep(crate::running::SOON);
    for size in sizes() {
        assert_eq!(wire.expect(200).split_once("\r\n\r\n").unwrap().1, "x".repeat(size));
    }
    assert!(wire.expect(200).ends_with("hello"));
    wire.expect_close();
    sender.join().unwrap();
}

#[test]
fn the_last_reply_and_the_close_arrive_whatever_else_the_client_has_sent() {
    let server = Running::start(&[]);
    for surplus in [0, 1, 3000, 100_000] {
        let mut stream = TcpStream::connect(server.address).unwrap();
        stream.write_all((LAST.to_owned() + &"x".repeat(surplus)).as_bytes()).unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        assert!(text.starts_with("HTTP/1.1 200") && text.ends_with("hello"), "{surplus}: {text}");
    }
}
