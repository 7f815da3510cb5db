use std::net::Ipv4Addr;

use proptest::prelude::*;
use shorthop_domain::{Destination, is_public};

#[test]
fn both_sides_of_each_reserved_range() {
    let reserved = "0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.255.0.1 \
        169.254.0.7 172.16.0.0 172.31.255.255 192.0.0.9 192.0.2.1 192.88.99.1 192.168.255.255 \
        198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 255.255.255.255 \
        :: ::1 fe80::1 fc00::1 ff02::1 2001::1 2001:1ff::1 2001:db8::1 2002:808:808:: 3fff:fff::1 \
        4000:: ::ffff:10.1.1.1 64:ff9b::a00:1 64:ff9b:1::808:808 ::8.8.8.8";
    let public = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.0 \
        172.15.255.255 172.32.0.0 192.0.1.0 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 \
        2000::1 2001:200::1 2001:db9::1 2003::1 3fff:1000::1 ::ffff:11.1.1.1 64:ff9b::b00:1";
    for (addresses, expected) in [(reserved, false), (public, true)] {
        for address in addresses.split(' ') {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_spelling_of_an_address_gets_the_same_verdict(bits: u32) {
        let address = Ipv4Addr::from(bits);
        let [a, b, c, d] = address.octets();
        let spellings = [
            format!("{address}."),
            format!("{bits}"),
            format!("0x{bits:x}"),
            format!("0{a:o}.0{b:o}.0x{c:x}.{d}"),
            format!("{a}.{}", bits & 0xff_ffff),
            format!("[::ffff:{address}]"),
            format!("[64:ff9b::{address}]"),
        ];
        for host in spellings {
            let accepted = Destination::parse(&format!("http://{host}/")).is_ok();
            prop_assert_eq!(accepted, is_public(address.into()), "{}", host);
        }
    }
}
