//! Feeds over HTTP and HTTPS.

use std::net::TcpListener;

use rustls::RootCertStore;
use shorthop_blocklist::{Error, Fetched, Fetcher};
use shorthop_testkit::{Certificates, Port};

use crate::changed;
use crate::feed_server::FeedServer;

const TEXT: &str = "bad.example.net\n";
const SIZED: &str = "200 OK\r\nContent-Length: 16\r\n\r\nbad.example.net\n";
const CHUNKED: &str =
    "200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nbad.\r\nc\r\nexample.net\n\r\n0\r\n\r\n";
const UNFRAMED: &str = "200 OK\r\n\r\nbad.example.net\n";

async fn fetch(fetcher: Fetcher, replies: &[&str]) -> Result<Fetched, Error> {
    fetcher.fetch(&FeedServer::start(replies).source(), None).await
}

fn moved(to: &str) -> String {
    format!("302 Found\r\nLocation: {to}\r\n\r\n")
}

#[tokio::test]
async fn the_validator_makes_the_next_request_conditional() {
    let date = "Tue, 01 Dec 2026 08:00:00 GMT";
    let first = format!("200 OK\r\nETag: W/\"v1\"\r\nLast-Modified: {date}\r\n\r\n{TEXT}");
    let server = FeedServer::start(&[&first, "304 Same\r\n\r\n", SIZED]);
    let (fetcher, source) = (Fetcher::new(), server.source());

    let (_, validator) = changed(fetcher.fetch(&source, None).await);
    assert!(matches!(fetcher.fetch(&source, validator.as_deref()).await, Ok(Fetched::Unchanged)));
    assert_eq!(changed(fetcher.fetch(&source, Some("damaged\0\n\n2")).await), (TEXT.into(), None));

    let requests = server.requests();
    assert!(requests[1].contains("if-none-match: W/\"v1\""), "{requests:?}");
    assert!(requests[1].contains(&format!("if-modified-since: {date}")));
    assert!(!requests[0].contains("if-") && !requests[2].contains("if-"));
}

#[tokio::test]
async fn anything_but_a_whole_feed_is_an_error_that_keeps_the_key_secret() {
    for (reply, cause) in [
        ("404 Gone\r\n\r\nbad.example.net\n", "status 404"),
        ("206 Part\r\n\r\nbad.example.net\n", "status 206"),
        ("304 Same\r\n\r\n", "status 304"),
        ("200 OK\r\n\r\n<h1>No /s3cret/feed here</h1>\n", "HTML"),
        ("200 OK\r\n\r\n{\"unknown\": \"s3cret\"}\n", "JSON"),
        ("200 OK\r\n\r\nThe key s3cret has expired\n", "not entries"),
        ("200 OK\r\nContent-Length: 0\r\n\r\n", "no entry"),
        ("200 OK\r\nContent-Length: 17\r\n\r\nbad.example.net\n", "incomplete"),
        (&CHUNKED[..CHUNKED.len() - 5], "incomplete"),
        (&UNFRAMED[..UNFRAMED.len() - 2], "incomplete"),
        (&moved("ftp://127.0.0.1/s3cret"), "without an http(s) location"),
        ("s3cret", "cannot reach"),
    ] {
        let error = fetch(Fetcher::new(), &[reply]).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{reply}: {error}");
        assert!(!format!("{error} {error:?}").contains("s3cret"), "{error:?}");
    }
}

#[tokio::test]
async fn a_server_that_is_down_is_named_as_the_cause() {
    let port = Port::reserve();
    let source = format!("http://{}/feed", port.address()).parse().unwrap();
    let message = Fetcher::new().fetch(&source, None).await.unwrap_err().to_string();
    assert!(message.contains("refused"), "{message}");
}

#[tokio::test]
async fn the_size_cap_holds_however_the_body_is_framed() {
    for reply in [SIZED, CHUNKED, UNFRAMED] {
        assert_eq!(changed(fetch(Fetcher::new().with_max_bytes(16), &[reply]).await).0, TEXT);
        let over = fetch(Fetcher::new().with_max_bytes(15), &[reply]).await;
        assert!(matches!(over, Err(Error::TooLarge(15))), "{over:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_server_is_given_five_minutes() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let source = format!("http://{}/", silent.local_addr().unwrap()).parse().unwrap();
    let (fetcher, began) = (Fetcher::new(), tokio::time::Instant::now());
    let error = fetcher.fetch(&source, None).await.unwrap_err();
    assert_eq!(error.to_string(), "the feed did not arrive within 300s");
    assert_eq!(began.elapsed().as_secs(), 300);
}

#[tokio::test]
async fn five_redirects_are_followed_but_not_six() {
    let again = moved("/elsewhere");
    let replies = [&[again.as_str(); 6][..], &[SIZED]].concat();
    assert_eq!(changed(fetch(Fetcher::new(), &replies[1..]).await).0, TEXT);
    assert!(matches!(fetch(Fetcher::new(), &replies).await, Err(Error::Redirect(_))));
}

#[tokio::test]
async fn credentials_go_only_to_their_own_origin() {
    let mirror = FeedServer::start(&[SIZED]);
    let server = FeedServer::start(&[&moved("/next"), &moved(&mirror.origin)]);
    let source = server.origin.replace("://", "://me:p%40ss@").parse().unwrap();
    changed(Fetcher::new().fetch(&source, None).await);

    let requests = [server.requests(), mirror.requests()].concat();
    let signed = requests.iter().map(|text| text.contains("authorization: Basic bWU6cEBzcw=="));
    assert_eq!(signed.collect::<Vec<_>>(), [true, true, false]);
}

#[tokio::test]
async fn https_needs_a_trusted_certificate_and_is_never_left_for_http() {
    let (certificates, plain) = (Certificates::new(&["127.0.0.1"]), FeedServer::start(&[SIZED]));
    let server = FeedServer::with_tls(&certificates, &[SIZED, &moved(&plain.origin), SIZED]);
    let roots = shorthop_tls::read_roots(certificates.ca_path()).unwrap();
    let (trusting, source) = (Fetcher::new().with_roots(roots), server.source());
    assert_eq!(changed(trusting.fetch(&source, None).await).0, TEXT);

    let downgrade = trusting.fetch(&source, None).await.unwrap_err();
    assert_eq!(downgrade.to_string(), "the server redirected from https to http");

    let wary = Fetcher::new().with_roots(RootCertStore::empty());
    let untrusted = wary.fetch(&source, None).await.unwrap_err().to_string();
    assert!(untrusted.contains("certificate"), "{untrusted}");
}

#[tokio::test]
async fn a_copy_from_before_pages_were_told_from_hosts_is_downloaded_anew() {
    let server = FeedServer::start(&[SIZED]);
    changed(Fetcher::new().fetch(&server.source(), Some("\"v1\"\n")).await);
    assert!(!server.requests()[0].contains("if-"));
}

#[tokio::test]
async fn a_mirror_is_asked_only_when_the_first_place_gives_no_feed() {
    let first = [SIZED, "404 Locked\r\n\r\n", "200 OK\r\n\r\n<html>\n", "500 Oops\r\n\r\n"];
    let server = FeedServer::start(&first);
    let mirror = FeedServer::start(&[SIZED, SIZED, "503 Busy\r\n\r\n"]);
    let source = server.source().with_mirror(mirror.source());
    for mirror_requests in [0, 1, 1] {
        assert_eq!(changed(Fetcher::new().fetch(&source, None).await).0, TEXT);
        assert_eq!(mirror.requests().len(), mirror_requests);
    }
    assert!(matches!(Fetcher::new().fetch(&source, None).await, Err(Error::Status(500))));
}
