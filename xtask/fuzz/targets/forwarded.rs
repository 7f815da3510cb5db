//! Nothing that a client writes in a forwarding header changes who it is taken for.
#![no_main]

#[path = "../../../crates/http/src/client.rs"]
#[allow(dead_code)]
mod client;
#[path = "../../../crates/http/src/proxies.rs"]
mod proxies;

use std::net::IpAddr;

use client::Client;
use http::header::FORWARDED;
use http::{HeaderMap, HeaderValue};
use proxies::TrustedProxies;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    String::from_utf8_lossy(bytes).parse::<TrustedProxies>().ok();
    let trusted: TrustedProxies = "10.0.0.0/8".parse().unwrap();
    let (proxy, visitor) = (IpAddr::from([10, 0, 0, 1]), IpAddr::from([192, 0, 2, 7]));
    let client = |peer, value: &[u8]| {
        let headers = HeaderMap::from_iter([(FORWARDED, HeaderValue::from_bytes(value).ok()?)]);
        Some(trusted.client(peer, &FORWARDED, &headers).address())
    };
    if client(proxy, bytes).is_some() {
        assert_eq!(client(visitor, bytes), Some(visitor));
        assert_eq!(client(proxy, &[bytes, b", 192.0.2.7"].concat()), Some(visitor));
    }
});
