//! Stopping without dropping a request.

use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use shorthop_http::{Server, ServerSettings, shutdown_signal};
use shorthop_testkit::{Signal, eventually};
use tokio::runtime::Runtime;

use crate::own_process::{in_own_process, raise};
use crate::running::{NEVER, Running, SOON};
use crate::wire::{GET, HALF_A_POST, HOLD};

#[test]
fn requests_under_way_are_answered_and_the_rest_close() {
    let mut server = Running::start(&[]);
    let [mut held, mut sending] = [server.send(HOLD), server.send(HALF_A_POST)];
    let [mut idle, mut silent, mut slow] = [GET, "", "GET / HT"].map(|bytes| server.send(bytes));
    idle.expect(200);
    server.gate.wait_for(1);

    server.begin_shutdown();
    for wire in [&mut idle, &mut silent, &mut slow] {
        wire.expect_close();
    }
    server.gate.open();
    sending.send("cd");
    for wire in [&mut held, &mut sending] {
        assert!(wire.expect(200).contains("connection: close"));
    }
    server.finish();
}

#[test]
fn requests_not_yet_accepted_or_read_are_answered() {
    let mut server = Running::start(&[]);
    let mut unread = server.send(GET);
    unread.expect(200);
    let mut freezer = server.send("GET /freeze HTTP/1.1\r\nhost: a\r\n\r\n");
    server.gate.wait_for(1);

    unread.send(GET);
    let mut queued: Vec<_> = (0..100).map(|_| server.send(GET)).collect();
    server.begin_shutdown();
    server.gate.open();
    server.finish();
    for wire in queued.iter_mut().chain([&mut unread, &mut freezer]) {
        wire.expect(200);
    }
}

#[test]
fn a_busy_client_is_told_of_the_close_and_loses_nothing() {
    let mut server = Running::start_with(&[], |server| server.deadlines().grace = NEVER);
    let mut wire = server.send(GET);
    wire.expect(200);
    server.begin_shutdown();
    eventually("a last response", || {
        wire.send(GET);
        wire.expect(200).contains("connection: close")
    });
    server.finish();
}

#[test]
fn the_drain_has_a_deadline() {
    let server = Running::start_with(&[], |server| server.deadlines().drain = SOON);
    let mut held = server.send(HOLD);
    server.gate.wait_for(1);
    server.finish();
    held.expect_close();
}

#[test]
fn the_port_is_given_up_during_the_drain() {
    let scenario = || {
        let mut server = Running::start(&[]);
        let [mut held, mut idle] = [server.send(HOLD), server.send("")];
        server.gate.wait_for(1);
        server.begin_shutdown();
        idle.expect_close();

        let (runtime, settings) = (Runtime::new().unwrap(), ServerSettings::default());
        let _successor = runtime.block_on(Server::bind(server.address, &settings)).unwrap();
        TcpStream::connect(server.address).unwrap().write_all(GET.as_bytes()).unwrap();
        server.gate.open();
        held.expect(200);
    };
    // A test that forks beside this one would hold the socket for a moment.
    let name = "shutdown::the_port_is_given_up_during_the_drain";
    in_own_process(name, scenario, |log| assert_eq!(log, ""));
}

#[test]
fn a_signal_counts_from_the_call_and_a_hangup_is_not_one() {
    let scenario = async {
        let server = Running::start(&[]);
        for signal in [Signal::TERM, Signal::INT] {
            let stopped = shutdown_signal().unwrap();
            raise(signal);
            tokio::time::timeout(Duration::from_secs(60), stopped).await.unwrap();
        }
        raise(Signal::HUP);
        server.send(GET).expect(200);
    };
    in_own_process(
        "shutdown::a_signal_counts_from_the_call_and_a_hangup_is_not_one",
        || Runtime::new().unwrap().block_on(scenario),
        |log| assert_eq!(log, ""),
    );
}
