//! HTTP/2 keeps the promises of HTTP/1.

use shorthop_testkit::eventually_async;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::frames::{self, END_HEADERS, END_STREAM, RESET};
use crate::running::SOON;
use crate::secure::{Http2, certificates, connect, start};

/// What a client says first: the preface and empty settings.
const OPENING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

#[tokio::test]
async fn one_connection_outlives_every_kind_of_refusal() {
    let issued = certificates();
    let server = start(&issued, &[], |_| {});
    let mut client = Http2::connect(&server, &issued).await;
    assert_eq!(client.send("POST", "/echo", &[0; 65_536]).await.body().len(), 65_536);
    assert_eq!(client.send("POST", "/echo", &[0; 65_537]).await.status(), 413);
    assert_eq!(client.send("POST", "/echo", &vec![0; 4 << 20]).await.status(), 413);
    assert_eq!(client.send("GET", "/panic/future", b"").await.status(), 500);
    let response = client.send("GET", "/client", b"").await;
    assert_eq!(response.body(), "127.0.0.1 false");
    assert!(response.headers().contains_key("x-request-id"));
}

#[tokio::test]
async fn a_response_to_head_has_a_length_and_no_body() {
    let issued = certificates();
    let server = start(&issued, &[], |_| {});
    let response = Http2::connect(&server, &issued).await.send("HEAD", "/", b"").await;
    assert_eq!(response.headers()["content-length"], "5");
    assert_eq!(response.body(), "");
}

#[tokio::test]
async fn a_head_may_take_64_kib() {
    let issued = certificates();
    let server = start(&issued, &[], |_| {});
    let mut client = Http2::connect(&server, &issued).await;
    let longest_url = format!("/?url={}", "%F0%9F%94%97".repeat(4_096));
    assert_eq!(client.send("GET", &longest_url, b"").await.status(), 200);
    for (length, status) in [(65_000, 200), (65_537, 431)] {
        let request = http::Request::get("https://localhost/").header("x-pad", "a".repeat(length));
        let response = client.send_request(request.body("".into()).unwrap()).await;
        assert_eq!(response.status(), status);
    }
}

#[tokio::test]
async fn streams_are_limited_and_a_silent_client_does_not_hold_up_a_stop() {
    let issued = certificates();
    let server = start(&issued, &[], |_| {});
    let mut stream = connect(&server, &issued, &["h2"]).await.unwrap();
    stream.write_all(OPENING).await.unwrap();
    let mut frame_head = [0; 9];
    stream.read_exact(&mut frame_head).await.unwrap();
    let mut settings = vec![0; frame_head[2].into()];
    stream.read_exact(&mut settings).await.unwrap();
    let max_concurrent_streams = [0, 3, 0, 0, 0, 100];
    assert!(settings.chunks(6).any(|setting| setting == max_concurrent_streams), "{settings:?}");
    server.finish();
}

#[tokio::test(flavor = "multi_thread")]
async fn streams_count_towards_the_request_limit_and_finish_in_a_drain() {
    let issued = certificates();
    let mut server = start(&issued, &["--max-requests", "4"], |_| {});
    let mut client = Http2::connect(&server, &issued).await;
    let held = [client.send("GET", "/hold", b""), client.send("GET", "/hold", b"")];
    server.gate.wait_for(2);
    assert_eq!(client.send("GET", "/", b"").await.status(), 503);

    let mut idle = server.send("");
    server.begin_shutdown();
    idle.expect_close();
    server.gate.open();
    for response in held {
        assert_eq!(response.await.body(), "held");
    }
    server.finish();
}

#[tokio::test]
async fn an_idle_connection_is_closed_politely() {
    let issued = certificates();
    let server = start(&issued, &[], |server| server.deadlines().idle = SOON * 5);
    let mut client = Http2::connect(&server, &issued).await;
    assert_eq!(client.send("GET", "/", b"").await.status(), 200);
    tokio::time::timeout(SOON * 600, client.connection).await.unwrap().unwrap().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stream_that_is_reset_keeps_its_place_until_its_work_is_done() {
    let issued = certificates();
    let server = start(&issued, &["--max-requests", "2"], |_| {});
    let mut stream = connect(&server, &issued, &["h2"]).await.unwrap();
    let request = frames::requests("GET", "/hold", 1, END_HEADERS | END_STREAM);
    stream.write_all(&[OPENING, &request].concat()).await.unwrap();
    server.gate.wait_for(1);
    stream.write_all(&frames::frame(RESET, 0, 1, &[0, 0, 0, 8])).await.unwrap();
    stream.shutdown().await.unwrap();
    server.wait_for_connections(0);

    assert_eq!(Http2::connect(&server, &issued).await.send("GET", "/", b"").await.status(), 503);
    server.gate.open();
    let mut client = Http2::connect(&server, &issued).await;
    eventually_async("room", async || client.send("GET", "/", b"").await.status() == 200).await;
}
