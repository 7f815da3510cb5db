//! What is never dialled.

use std::future::ready;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};

use shorthop_expander::HopError::{BlockedAddress, Unreachable, UnsupportedPort};

use crate::website::{PUBLIC, Website, expand, patient, redirect, starting_with, status, steps};

#[tokio::test]
async fn a_private_host_is_refused_in_any_spelling_at_any_hop() {
    // These names would resolve to a public address here, so refusing them shows no lookup.
    let names = ["localhost", "LOCALHOST.", "printer", "db.internal", "nas.home.arpa", "xn-!a.lan"];
    let literals = ["127.0.0.1", "0x7f.1", "2130706433", "[::1]", "[::ffff:7f00:1]", "127.1:81"];
    for host in names.into_iter().chain(literals) {
        let url = format!("http://{host}/");
        let (site, chain) = starting_with(redirect(302, &url)).await;
        assert_eq!(steps(&chain), [Ok(302), Err(BlockedAddress)], "{host}");
        assert_eq!((chain.hops()[1].status(), chain.reached()), (0, false));
        assert_eq!(steps(&site.expand(&url).await), [Err(BlockedAddress)], "{host}");
        assert_eq!(site.dialled().len(), 1, "{host}");
    }
}

#[tokio::test]
async fn one_private_answer_among_many_refuses_the_name() {
    let site = Website::start(|_| status(200)).await;
    for (private, others) in [("127.0.0.1", 0), ("::1", 1), ("::ffff:127.0.0.1", 40)] {
        let mut answers = vec![PUBLIC; others];
        answers.push(private.parse().unwrap());
        let expander = site.expander.clone().with_resolver(move |_| ready(Ok(answers.clone())));
        assert_eq!(steps(&expand(&expander, "http://a.example.net/").await), [Err(BlockedAddress)]);
    }
    assert_eq!(site.dialled(), []);
}

#[tokio::test]
async fn a_name_that_changes_its_answer_is_checked_again() {
    let site = Website::start(|_| redirect(302, "/again")).await;
    let (asked, loopback) = (AtomicBool::new(false), site.address.ip());
    let expander = site.expander.clone().with_resolver(move |_| {
        ready(Ok(vec![if asked.swap(true, Ordering::Relaxed) { loopback } else { PUBLIC }]))
    });
    let chain = expand(&expander, "http://a.example.net/").await;
    assert_eq!(steps(&chain), [Ok(302), Err(BlockedAddress)]);
    assert_eq!(site.dialled(), [SocketAddr::new(PUBLIC, 80)]);
}

#[tokio::test]
async fn a_public_literal_is_dialled_without_a_lookup() {
    let site = Website::start(|_| status(200)).await;
    let expander = site.expander.clone().with_resolver(|_| ready(Ok(vec![])));
    assert!(expand(&expander, "http://[2a00:1::1]/").await.reached());
    assert_eq!(site.dialled(), [SocketAddr::new("2a00:1::1".parse::<IpAddr>().unwrap(), 80)]);
    assert!(site.requests()[0].contains("Host: [2a00:1::1]\r\n"));
}

#[tokio::test]
async fn only_ports_80_and_443_are_dialled() {
    let site = Website::start(|_| status(200)).await;
    for port in [0, 79, 80, 81, 442, 443, 444, 8080] {
        let chain = site.expand(&format!("http://a.example.net:{port}/")).await;
        let expected = if matches!(port, 80 | 443) { Ok(200) } else { Err(UnsupportedPort) };
        assert_eq!(steps(&chain), [expected], "{port}");
    }
    assert_eq!(site.dialled(), [80, 443].map(|port| SocketAddr::new(PUBLIC, port)));
}

#[tokio::test]
async fn what_dns_cannot_answer_is_unreachable() {
    let failing = patient().with_resolver(|_| ready(Err(io::Error::other("no such name"))));
    for expander in [failing, patient().with_resolver(|_| ready(Ok(vec![])))] {
        assert_eq!(steps(&expand(&expander, "http://a.example.net/").await), [Err(Unreachable)]);
    }
    let site = Website::start(|_| status(200)).await;
    for url in ["http://a..example.net/", "http://*.example.net/", "ws://a.example.net/", "a:b"] {
        assert_eq!(steps(&site.expand(url).await), [Err(Unreachable)], "{url}");
    }
    assert_eq!(site.dialled(), []);
}
