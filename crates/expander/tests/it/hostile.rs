//! Answers that are sloppy, malformed, oversized or endless.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shorthop_expander::Chain;
use shorthop_expander::HopError::Unreachable;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::website::{expand, listen, patient, read_request, redirect, starting_with, steps};

async fn answered_with(reply: impl Into<Vec<u8>>) -> Chain {
    starting_with(reply.into()).await.1
}

/// Sends `start`, then `filler` for ever. Returns only once the expander has hung up.
async fn answered_endlessly(start: &'static str, filler: &'static str) -> Chain {
    let (listener, address) = listen().await;
    let server = tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        read_request(&mut stream).await;
        stream.write_all(start.as_bytes()).await.unwrap();
        while stream.write_all(filler.repeat(100).as_bytes()).await.is_ok() {}
    });
    let expander = patient().with_dialler(move |_| TcpStream::connect(address));
    let chain = expand(&expander, "http://a.example.net/").await;
    server.await.unwrap();
    chain
}

#[tokio::test]
async fn what_a_browser_would_follow_is_followed() {
    for reply in [
        "HTTP/1.0 302\nlocation:/next\n\n",
        "HTTP/1.1 302 Found\r\nLocation : /next\r\nno colon here\r\nA: b\r\n c\r\n\r\n",
        "HTTP/1.1 302 Found\r\nLocation: /next\r\nLocation: /next\r\n\r\n",
        "HTTP/1.1 103 Hints\r\nLocation: /no\r\n\r\nHTTP/1.1 302 Found\r\nLocation: /next\r\n\r\n",
        "HTTP/1.1 302 Found\r\nLocation: /next\r\nContent-Length: 500\r\n\r\ncut short",
        "HTTP/1.1 302 Found\r\nLocation: /next\r\nTransfer-Encoding: chunked\r\n\r\nnot a chunk",
    ] {
        let chain = answered_with(reply).await;
        assert_eq!(steps(&chain), [Ok(302), Ok(200)], "{reply}");
        assert_eq!(chain.final_url().path(), "/next");
    }
}

#[tokio::test]
async fn a_malformed_answer_is_unreachable() {
    for reply in [
        "",
        "220 mail.example.net ready\r\n",
        "HTTP/1.1 20 Short\r\n\r\n",
        "HTTP/1.1 302 Found\r\nLocation: /unfini",
        "HTTP/1.1 302 Found\r\nLocation: /one\r\nLocation: /another\r\n\r\n",
        "HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n",
    ] {
        assert_eq!(steps(&answered_with(reply).await), [Err(Unreachable)], "{reply}");
    }
}

#[tokio::test]
async fn endless_headers_and_interim_answers_are_cut_off() {
    for (start, filler) in [
        ("HTTP/1.1 200 OK\r\nPadding: ", "x"),
        ("HTTP/1.1 200 OK\r\n", "Padding: x\r\n"),
        ("", "HTTP/1.1 100 Continue\r\n\r\n"),
        ("", "\r\n"),
    ] {
        assert_eq!(steps(&answered_endlessly(start, filler).await), [Err(Unreachable)]);
    }
}

#[tokio::test]
async fn a_body_is_not_waited_for() {
    let chain = answered_endlessly("HTTP/1.1 200 OK\r\n\r\n", "<p>more</p>").await;
    assert_eq!(steps(&chain), [Ok(200)]);
}

#[tokio::test]
async fn headers_may_fill_64_kib_and_256_fields() {
    for (over, expected) in [(0, Ok(200)), (1, Err(Unreachable))] {
        let start = "HTTP/1.1 200 OK\r\nPadding: ";
        let padding = "x".repeat((64 << 10) + over - start.len() - 4);
        assert_eq!(steps(&answered_with(format!("{start}{padding}\r\n\r\n")).await), [expected]);

        let fields = "A: b\r\n".repeat(256 + over);
        let reply = format!("HTTP/1.1 200 OK\r\n{fields}\r\n");
        assert_eq!(steps(&answered_with(reply).await), [expected]);
    }
}

#[tokio::test]
async fn a_redirect_may_lead_to_a_url_of_48_kib() {
    let path = "x".repeat((48 << 10) - "http://hop.example.net/".len());
    assert_eq!(steps(&answered_with(redirect(302, &path)).await), [Ok(302), Ok(200)]);
    assert_eq!(steps(&answered_with(redirect(302, path + "x")).await), [Err(Unreachable)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_path_that_a_server_names_can_be_requested(path in "/a[ -~é☃]{0,30}") {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (site, chain) = runtime.block_on(starting_with(redirect(302, &path)));
        prop_assert_eq!(steps(&chain), [Ok(302), Ok(200)]);

        let expected = chain.hops()[0].url().join(&path).unwrap();
        prop_assert_eq!(chain.final_url(), &expected);
        let target = &expected[url::Position::BeforePath..url::Position::AfterQuery];
        let request_line = format!("GET {target} HTTP/1.1\r\n");
        prop_assert!(site.requests()[1].starts_with(&request_line));
    }
}
