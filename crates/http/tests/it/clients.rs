//! Working out the client's address.

use std::net::{IpAddr, SocketAddr};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use shorthop_http::Client;

use crate::running::Running;

/// What the service learns from a request with these header lines.
fn seen(server: &Running, lines: impl AsRef<[u8]>) -> String {
    let request = [b"GET /client HTTP/1.1\r\nhost: a\r\n", lines.as_ref(), b"\r\n\r\n"].concat();
    server.send(request).expect(200).lines().last().unwrap().to_owned()
}

pub(crate) fn seeded() -> TestRunner {
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(Config { rng_seed, failure_persistence: None, ..Config::default() })
}

#[test]
fn the_header_of_an_untrusted_peer_is_ignored() {
    for list in ["none", " NONE ", "", "10.0.0.0/8", "127.0.0.2"] {
        let server = Running::start(&["--trusted-proxies", list]);
        assert_eq!(seen(&server, "x-forwarded-for: 192.0.2.1"), "127.0.0.1 false", "{list}");
    }
}

#[test]
fn a_proxy_can_be_named_in_any_usual_way() {
    for list in ["127.0.0.1", "127.1.2.3/8", " ::1 , 127.0.0.0/8, ", "[::1] ::ffff:127.0.0.0/104"] {
        let server = Running::start(&["--trusted-proxies", list]);
        assert_eq!(seen(&server, "x-forwarded-for: 192.0.2.1"), "192.0.2.1 true", "{list}");
    }
}

#[test]
fn the_header_is_read_from_the_right_past_trusted_addresses() {
    let server = Running::start(&["--trusted-proxies", "127.0.0.1,10.0.0.0/8"]);
    for (value, client) in [
        ("198.51.100.9, 192.0.2.1", "192.0.2.1"),
        ("198.51.100.9,192.0.2.1 ,\t10.1.1.1, ::ffff:10.2.2.2,", "192.0.2.1"),
        ("198.51.100.9\r\nx-forwarded-for: 192.0.2.1\r\nx-forwarded-for: 10.1.1.1", "192.0.2.1"),
        ("192.0.2.1:4711", "192.0.2.1"),
        ("[::ffff:192.0.2.1]:80", "192.0.2.1"),
        ("[2001:db8::1]", "2001:db8::1"),
        ("2001:DB8::1", "2001:db8::1"),
        ("10.1.1.1, 10.2.2.2", "10.1.1.1"),
        ("198.51.100.9, unknown, 10.2.2.2", "10.2.2.2"),
        ("198.51.100.9, unknown", "127.0.0.1"),
        ("", "127.0.0.1"),
    ] {
        let seen = seen(&server, format!("x-forwarded-for: {value}"));
        assert_eq!(seen, format!("{client} true"), "{value}");
    }
}

#[test]
fn only_the_configured_header_counts() {
    let lines = "x-forwarded-for: 198.51.100.9\r\nx-real-ip: 192.0.2.1\r\n\
                 forwarded: for=198.51.100.9, proto=https;For=\"[2001:db8::1]:443\"";
    for (header, client) in [("X-Real-IP", "192.0.2.1"), ("forwarded", "2001:db8::1")] {
        let server = Running::start(&["--trusted-proxies=127.0.0.1", "--client-ip-header", header]);
        assert_eq!(seen(&server, lines), format!("{client} true"));
    }
}

#[test]
fn nothing_that_a_client_sends_hides_what_the_proxy_appended() {
    let server = Running::start(&["--trusted-proxies", "127.0.0.1"]);
    let forged = proptest::string::bytes_regex(r"(?-u)[ -~\x80-\xff]{0,60}").unwrap();
    let cases = (forged, any::<IpAddr>(), any::<Option<u16>>());
    let result = seeded().run(&cases, |(forged, address, port)| {
        prop_assume!(!address.to_canonical().is_loopback());
        let hop = port.map_or(address.to_string(), |p| SocketAddr::new(address, p).to_string());
        let line = [b"x-forwarded-for: ", &forged[..], b", ", hop.as_bytes()].concat();
        prop_assert_eq!(seen(&server, line), format!("{} true", address.to_canonical()));
        Ok(())
    });
    result.unwrap();
}

#[test]
fn a_client_is_canonical_and_has_a_fallback() {
    let mut extensions = http::Extensions::new();
    assert_eq!(Client::of(&extensions).address().to_string(), "0.0.0.0");
    extensions.insert(Client::new("::ffff:192.0.2.1".parse().unwrap()));
    assert_eq!(Client::of(&extensions).address().to_string(), "192.0.2.1");
    assert!(!Client::of(&extensions).via_trusted_proxy());
}
