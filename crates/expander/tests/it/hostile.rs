//! Answers that are sloppy, malformed, oversized or endless.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shorthop_expander::Chain;
use shorthop_expander::HopError::Unreachable;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::website::{
    Website, expand, listen, patient, read_request, redirect, starting_with, steps,
};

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
        "HTTP/1.1  302  Found\r\nLocation: /next\r\nContent-Length: -1\r\n\r\n",
        "HTTP/1.1 302 Found\r\nLocation: /next",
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
        "     HTTP/1.1 302 Found\r\nLocation: /next\r\n\r\n",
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
async fn a_head_may_fill_256_kib_and_1_mib_with_interim_ones() {
    let head = |status: u16, bytes: usize| {
        let start = format!("HTTP/1.1 {status} OK\r\nPadding: ");
        format!("{start}{}\r\n\r\n", "x".repeat(bytes - start.len() - 4))
    };
    for (over, expected) in [(0, Ok(200)), (1, Err(Unreachable))] {
        assert_eq!(steps(&answered_with(head(200, (256 << 10) + over)).await), [expected]);

        let reply = head(103, 1024).repeat(1023) + &head(200, 1024 + over);
        assert_eq!(steps(&answered_with(reply).await), [expected]);
    }
}

#[tokio::test]
async fn the_urls_of_a_chain_may_fill_528_kib() {
    // Each redirect inherits the fragment.
    let site = Website::start(|_| redirect(302, "/")).await;
    for (over, last) in [(0, Ok(302)), (1, Err(Unreachable))] {
        let start = "http://hop.example.net/#";
        let url = start.to_owned() + &"x".repeat((48 << 10) + over - start.len());
        assert_eq!(steps(&site.expand(&url).await)[9], last);
    }
}

/// What the expander makes of `reply` at `/start`, when it arrives `step` bytes at a time.
fn read_in_pieces(reply: &[u8], step: usize) -> Chain {
    let reply = reply.to_vec();
    let expander = patient().with_dialler(move |_| {
        let ((client, mut server), reply) = (tokio::io::duplex(step), reply.clone());
        tokio::spawn(async move {
            if read_request(&mut server).await.starts_with("GET /start ") {
                server.write_all(&reply).await.ok();
            }
        });
        std::future::ready(Ok(client))
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(expand(&expander, "http://a.example.net/start"))
}

/// Fields of every kind that is read, whole and in bits.
const FIELDS: &str = "((Location|Refresh|Set-Cookie|X| ) ?:? ?(0; ?url=|a=b; ?(Path|Domain|Expires)=)?\
                      (?s-u:.){0,6}(\r\n|\n|\r|\n\n)){0,5}";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_reply_reads_the_same_in_pieces_of_any_size(
        start in "[\r\n x]{0,5}(HTTP/1.1|http) {0,2}(302|200|103|[0-9]{0,7})\r?\n",
        fields in proptest::string::bytes_regex(FIELDS).unwrap(),
        step in 1..20_usize,
    ) {
        let reply = [start.as_bytes(), &fields].concat();
        prop_assert_eq!(read_in_pieces(&reply, step), read_in_pieces(&reply, 4096));
    }

    #[test]
    fn no_other_field_hides_a_location(
        others in proptest::collection::vec("[!-K][ -~é]{0,20}(\r\n|\n|\r)", 2..8),
    ) {
        let (before, after) = (&others[0], others[1..].concat());
        let reply = format!("HTTP/1.1 302 Found\r\n{before}Location: /next\r\n{after}\r\n");
        let chain = read_in_pieces(reply.as_bytes(), 4096);
        prop_assert_eq!(chain.final_url().path(), "/next");
    }

    #[test]
    fn a_host_is_asked_for_by_the_name_that_the_server_gave(
        start in r"(http:)?[/\\]{2,4}(me@)?",
        host in r"((xn--)?[a-z0-9]{1,4}\.){1,3}net",
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (site, _) = runtime.block_on(starting_with(redirect(302, start + &host + "/xn--")));
        let request = format!("GET /xn-- HTTP/1.1\r\nHost: {host}\r\n");
        prop_assert!(site.requests()[1].starts_with(&request));
    }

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
