//! Too many requests, connections and open files.

use std::fs::File;
use std::iter;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use shorthop_testkit::eventually;

use crate::own_process::{in_own_process, start_logging};
use crate::running::Running;
use crate::wire::{GET, HALF_A_POST, HOLD};

#[test]
fn requests_past_the_limit_are_shed_until_there_is_room() {
    let server = Running::start(&["--max-requests", "2"]);
    let mut client = server.client();
    let mut first = server.send_from(2, HOLD);
    server.gate.wait_for(1);
    assert_eq!(client.get("/").status, 200);
    let mut second = server.send_from(3, HOLD);
    server.gate.wait_for(2);

    let shed = client.get("/");
    assert_eq!((shed.status, shed.header("retry-after")), (503, Some("1")));
    assert_eq!(shed.json()["error"]["code"], "overloaded");
    assert_eq!(server.metric("http_shed_requests_total"), Some(1.0));

    server.gate.open();
    first.expect(200);
    second.expect(200);
    assert_eq!(client.get("/").status, 200);
}

#[test]
fn one_client_gets_half_of_the_requests_in_progress() {
    let server = Running::start(&["--max-requests", "8"]);
    let _held: Vec<_> = (0..4).map(|_| server.send(HOLD)).collect();
    server.gate.wait_for(4);
    server.send(HOLD).expect(503);
    server.send_from(2, GET).expect(200);
    let _others = [server.send_from(2, HOLD), server.send_from(2, HOLD), server.send_from(3, HOLD)];
    server.gate.wait_for(7);
}

#[test]
fn a_large_request_takes_several_places() {
    let server = Running::start(&["--max-requests", "8"]);
    let _held =
        server.send(format!("GET /hold?{} HTTP/1.1\r\nhost: a\r\n\r\n", "a".repeat(50_000)));
    server.gate.wait_for(1);
    server.send(GET).expect(503);
    server.send_from(2, GET).expect(200);
}

#[test]
fn a_client_with_most_of_the_connections_makes_room_from_its_own() {
    let server = Running::start(&["--max-connections", "20"]);
    let mut stalest = server.send_from(2, GET);
    stalest.expect(200);
    let mut crowd: Vec<_> = (0..60).map(|_| server.send("")).collect();
    crowd[..30].iter_mut().for_each(|wire| wire.expect_close());
    stalest.send(GET);
    stalest.expect(200);
}

#[test]
fn slow_bodies_do_not_use_up_the_request_limit() {
    let server = Running::start(&["--max-requests", "1"]);
    let mut slow = server.send(
        "POST /echo HTTP/1.1\r\nhost: a\r\nexpect: 100-continue\r\ncontent-length: 2\r\n\r\n",
    );
    slow.expect(100);
    server.send(GET).expect(200);
    slow.send("ab");
    slow.expect(200);
}

#[test]
fn thousands_of_idle_and_slow_connections_leave_room_for_new_clients() {
    let server = Running::start(&["--max-connections", "200", "--max-requests", "8"]);
    let mut held = server.send(HOLD);
    server.gate.wait_for(1);
    let mut crowd = Vec::new();
    for _ in 0..20 {
        let beginnings = ["", "GET / HT", HALF_A_POST].iter().cycle().take(100);
        crowd.extend(beginnings.map(|bytes| server.send(bytes)));
        server.send(format!("{HALF_A_POST}cd")).expect(200);
        assert!(server.metric("http_open_connections").unwrap() <= 201.0);
    }
    crowd[..1_500].iter_mut().for_each(|wire| wire.expect_close());
    server.gate.open();
    held.expect(200);
}

#[test]
fn the_connection_that_has_waited_longest_makes_room() {
    let server = Running::start(&["--max-connections", "2"]);
    let [mut oldest, mut stalest] = [server.send(""), server.send(GET)];
    stalest.expect(200);
    oldest.send(GET);
    oldest.expect(200);
    assert_eq!(server.metric("http_evicted_connections_total"), Some(0.0));

    let _newcomer = server.send("");
    stalest.expect_close();
    assert_eq!(server.metric("http_evicted_connections_total"), Some(1.0));
    oldest.send(GET);
    oldest.expect(200);
}

#[test]
fn busy_connections_at_the_cap_take_turns() {
    let server = Running::start(&["--max-connections", "2"]);
    let mut wires: Vec<_> = (0..8).map(|_| server.send(HOLD)).collect();
    server.gate.wait_for(3);
    server.gate.open();
    for wire in &mut wires {
        wire.expect(200);
    }
}

#[test]
fn the_limit_on_open_files_is_raised_and_bounds_the_cap() {
    let scenario = || {
        start_logging(&[]);
        setrlimit(Resource::Nofile, Rlimit { current: Some(64), maximum: Some(256) }).unwrap();
        Running::start(&[]).finish();
        assert_eq!(getrlimit(Resource::Nofile).current, Some(256));
    };
    let name = "overload::the_limit_on_open_files_is_raised_and_bounds_the_cap";
    in_own_process(name, scenario, |log| assert!(log.contains("max_connections=128"), "{log}"));
}

#[test]
fn out_of_descriptors_a_waiting_connection_makes_room() {
    let scenario = || {
        start_logging(&[]);
        setrlimit(Resource::Nofile, Rlimit { current: Some(128), maximum: Some(128) }).unwrap();
        let server = Running::start(&["--max-connections", "32"]);
        let mut idle = server.send(GET);
        idle.expect(200);
        // Frozen, the server cannot take the one descriptor that is freed for the next client.
        let mut freezer = server.send("GET /freeze HTTP/1.1\r\nhost: a\r\n\r\n");
        server.gate.wait_for(1);
        let mut files: Vec<_> = iter::from_fn(|| File::open("/dev/null").ok()).collect();
        files.pop();
        let mut newcomer = server.send(GET);
        server.gate.open();
        freezer.expect(200);
        newcomer.expect(200);
        idle.expect_close();

        drop(files);
        eventually("an ordinary request", || server.client().try_get("/").is_ok());
    };
    in_own_process(
        "overload::out_of_descriptors_a_waiting_connection_makes_room",
        scenario,
        |log| {
            assert!(log.contains("cannot accept a connection"), "{log}");
        },
    );
}
