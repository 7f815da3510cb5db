//! What one client can make the server keep, and what others notice of it.

use std::io::Write;
use std::net::Ipv4Addr;

use serde_json::json;
use shorthop_testkit::eventually;
use tokio::io::AsyncWriteExt;

use crate::frames::{self, END_HEADERS, END_STREAM, HEADERS};
use crate::running::{Running, SOON};
use crate::secure::{Http2, certificates, connect, start};
use crate::wire::GET;

const BUDGET: f64 = (128 << 20) as f64;

fn held(server: &Running) -> f64 {
    server.metric("http_connection_bytes").unwrap()
}

fn wait_for_eviction(server: &Running) {
    eventually("an eviction", || server.metric("http_evicted_connections_total") > Some(0.0));
    eventually("memory within the budget", || held(server) <= BUDGET);
}

#[test]
fn unfinished_heads_cost_their_sender_its_connections_and_nobody_else_theirs() {
    let server = Running::start(&[]);
    let mut neighbour = server.send_from(2, GET);
    neighbour.expect(200);
    let unfinished = format!("GET /?{}", "a".repeat(62_000));
    let crowd: Vec<_> = (0..1_100).map(|_| server.send("")).collect();
    crowd.iter().for_each(|wire| drop(wire.stream().write_all(unfinished.as_bytes())));
    wait_for_eviction(&server);

    neighbour.send(GET);
    neighbour.expect(200);
    drop((crowd, neighbour));
    eventually("everything is given back", || held(&server) == 0.0);
}

#[test]
fn unread_replies_count_until_they_are_taken() {
    let server = Running::start(&[]);
    let huge = "GET /huge HTTP/1.1\r\nhost: a\r\n\r\n";
    let mut neighbour = server.send_from(2, GET);
    neighbour.expect(200);
    let mut slow = server.send(huge);
    eventually("the reply is charged", || held(&server) > BUDGET / 2.0);
    slow.expect(200);
    eventually("the reply is given back", || held(&server) < 1e6);

    let _unread = [server.send(huge), server.send(huge), server.send(huge)];
    wait_for_eviction(&server);
    neighbour.send(GET);
    neighbour.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_zero_window_holds_no_more_than_the_budget_and_not_for_long() {
    let issued = certificates();
    let server = start(&issued, &[], |server| server.deadlines().reply = SOON * 20);
    let mut neighbour = Http2::connect_from(2, &server, &issued).await;
    let mut crowd = Vec::new();
    for _ in 0..30 {
        let mut stream = connect(&server, &issued, &["h2"]).await.unwrap();
        let requests = frames::requests("GET", "/page", 100, END_HEADERS | END_STREAM);
        stream.write_all(&[frames::opening_with_zero_window(), requests].concat()).await.unwrap();
        crowd.push(stream);
    }
    wait_for_eviction(&server);
    server.wait_for_connections(1);
    assert_eq!(neighbour.send("GET", "/page", b"").await.body().len(), 65_536);
    eventually("everything is given back", || held(&server) < 1e6);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_long_heads_of_replies_that_nobody_reads_are_held_no_longer_than_bodies() {
    let issued = certificates();
    let server = start(&issued, &[], |server| server.deadlines().reply = SOON * 5);
    let mut stream = connect(&server, &issued, &["h2"]).await.unwrap();
    let requests = frames::requests("GET", "/long", 100, END_HEADERS | END_STREAM);
    stream.write_all(&[frames::opening_with_zero_window(), requests].concat()).await.unwrap();
    wait_for_eviction(&server);
    eventually("everything is given back", || held(&server) == 0.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn unsent_bodies_leave_room_for_those_of_others() {
    let issued = certificates();
    let server = start(&issued, &["--max-connections", "200"], |_| {});
    let mut neighbour = Http2::connect_from(2, &server, &issued).await;
    let mut crowd = Vec::new();
    for _ in 0..25 {
        let mut stream = connect(&server, &issued, &["h2"]).await.unwrap();
        let requests = frames::requests("POST", "/echo", 100, END_HEADERS);
        stream.write_all(&[frames::opening_with_zero_window(), requests].concat()).await.unwrap();
        crowd.push(stream);
    }
    wait_for_eviction(&server);
    assert_eq!(neighbour.send("POST", "/echo", b"served").await.body(), "served");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_compressed_head_counts_as_it_is_decoded_whether_or_not_it_is_whole() {
    // One byte for each `accept-encoding: gzip, deflate`.
    let head = [frames::head("GET", "/hold"), vec![0x90; 1_000]].concat();
    for flags in [END_HEADERS | END_STREAM, 0] {
        let issued = certificates();
        let server = start(&issued, &[], |_| {});
        let mut stream = connect(&server, &issued, &["h2"]).await.unwrap();
        let request = frames::frame(HEADERS, flags, 1, &head);
        stream.write_all(&[frames::opening_with_zero_window(), request].concat()).await.unwrap();
        eventually("the head is charged", || held(&server) > 160_000.0);
    }
}

#[test]
fn many_ordinary_connections_from_one_address_are_left_alone() {
    let server = Running::start(&[]);
    let mut office: Vec<_> =
        (0..1_000).map(|_| server.client().with_source(Ipv4Addr::new(127, 0, 0, 3))).collect();
    for client in &mut office {
        assert_eq!(client.post("/echo", &json!({ "url": "https://example.com/" })).status, 200);
    }
    assert!(held(&server) < BUDGET / 10.0, "the default 10,000 would not fit");
    assert_eq!(server.metric("http_evicted_connections_total"), Some(0.0));
}
