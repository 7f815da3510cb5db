//! Ordinary HTTP/1 requests, and handlers that fail.

use std::collections::HashSet;
use std::net::Shutdown;

use http::HeaderValue;
use serde_json::json;

use crate::running::{Running, SOON};
use crate::wire::{GET, HOLD};

#[test]
fn every_response_has_an_id_of_its_own() {
    let mut ids = HashSet::new();
    for server in [Running::start(&[]), Running::start(&[])] {
        let mut client = server.client().with_header("x-request-id", "chosen-by-the-client");
        for path in ["/", "/fail", "/panic/call"].repeat(10) {
            assert!(ids.insert(client.get(path).header("x-request-id").unwrap().to_owned()));
        }
    }
}

#[test]
fn an_error_is_uncacheable_json_without_its_cause() {
    let reply = Running::start(&[]).client().get("/fail");
    assert_eq!(reply.json(), json!({ "error": { "code": "internal", "message": "\"é\"\n" } }));
    assert_eq!(reply.header("content-type"), Some("application/json; charset=utf-8"));
    assert_eq!(reply.header("cache-control"), Some("no-store"));
}

#[test]
fn a_panic_costs_one_request() {
    let server = Running::start(&["--max-requests", "1"]);
    for path in ["/panic/call", "/panic/future"] {
        let mut wire = server.send(format!("GET {path} HTTP/1.1\r\nhost: a\r\n\r\n{GET}"));
        assert!(wire.expect(500).contains(r#""code":"internal""#));
        wire.expect(200);
    }
}

#[test]
fn only_the_servers_own_refusals_are_decorated() {
    let server = Running::start_with(&[], |server| {
        server.deadlines().request = SOON;
        server.decorate_refusals(|path, headers| {
            headers.insert("x-path", HeaderValue::from_str(path).unwrap());
        });
    });
    let mut client = server.client();
    assert_eq!(client.get("/panic/call?a=b").header("x-path"), Some("/panic/call"));
    assert_eq!(client.get("/hold").header("x-path"), Some("/hold"));
    assert_eq!(client.get("/fail").header("x-path"), None);
}

#[test]
fn a_head_may_take_64_kib() {
    let server = Running::start(&[]);
    let head =
        |length: usize| format!("GET /?{} HTTP/1.1\r\nhost: a\r\n\r\n", "a".repeat(length - 28));
    assert_eq!(head(65_536).len(), 65_536);
    server.send(head(65_536)).expect(200);
    server.send(head(65_537)).expect(431);
    server.send(head(8 << 20)).expect(431);
}

#[test]
fn a_response_to_head_has_a_length_and_no_body() {
    let server = Running::start(&[]);
    let wire = server.send("HEAD / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n");
    let text = std::io::read_to_string(wire.stream()).unwrap();
    assert!(text.contains("content-length: 5\r\n") && text.ends_with("\r\n\r\n"), "{text}");
}

#[test]
fn a_client_that_has_closed_its_sending_side_is_answered() {
    let server = Running::start(&[]);
    let mut wire = server.send(HOLD);
    wire.stream().shutdown(Shutdown::Write).unwrap();
    server.gate.wait_for(1);
    server.gate.open();
    wire.expect(200);
}

#[test]
fn cleartext_is_http1_only() {
    let server = Running::start(&[]);
    server.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").expect_close();
    server.send("not a request\r\n\r\n").expect(400);
    server.send("GET / HTTP/1.0\r\n\r\n").expect(200);
}

#[test]
fn http_1_1_needs_one_host_and_no_version_takes_two() {
    let server = Running::start(&[]);
    for (version, hosts, status) in
        [("1.1", 0, 400), ("1.1", 2, 400), ("1.0", 0, 200), ("1.0", 2, 400)]
    {
        let reply = server
            .send(format!("GET / HTTP/{version}\r\n{}\r\n", "host: a\r\n".repeat(hosts)))
            .expect(status);
        assert_eq!(reply.contains("Host header"), status == 400);
    }
}
