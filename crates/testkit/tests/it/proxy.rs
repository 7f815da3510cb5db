use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use shorthop_testkit::{Port, Proxy};

/// A proxy to a server that echoes lines, and the lines that server has heard.
fn echo() -> (Proxy, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = Proxy::to(listener.local_addr().unwrap().port());
    let (tell, heard) = channel();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                let _ = tell.send(line.clone());
                let _ = (&stream).write_all(line.as_bytes());
            }
        }
    });
    (proxy, heard)
}

fn say(proxy: &Proxy, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", proxy.port())).unwrap();
    // A cut proxy may have hung up already.
    let _ = stream.write_all(text.as_bytes());
    stream
}

/// The next bytes, or nothing if the connection is closed.
fn hear(mut stream: &TcpStream) -> String {
    stream.set_read_timeout(None).unwrap();
    let mut buffer = [0; 64];
    let length = stream.read(&mut buffer).unwrap_or(0);
    String::from_utf8_lossy(&buffer[..length]).into()
}

fn is_silent(stream: &TcpStream) -> bool {
    stream.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

#[test]
fn a_cut_closes_old_and_new_connections_until_restored() {
    let (proxy, _) = echo();
    let old = say(&proxy, "one\n");
    assert_eq!(hear(&old), "one");
    proxy.cut();
    assert_eq!(hear(&old), "");
    assert_eq!(hear(&say(&proxy, "two\n")), "");
    proxy.restore();
    assert_eq!(hear(&say(&proxy, "three\n")), "three");
}

#[test]
fn a_hang_holds_bytes_and_loses_none() {
    let (proxy, heard) = echo();
    proxy.hang();
    let stream = say(&proxy, "one\n");
    assert!(is_silent(&stream) && heard.try_recv().is_err());
    proxy.restore();
    assert_eq!(hear(&stream), "one");
}

#[test]
fn a_hang_is_silent_without_a_target_and_ends_with_a_cut() {
    let nobody = Port::reserve();
    let proxy = Proxy::to(nobody.number());
    proxy.hang();
    let stream = say(&proxy, "one\n");
    assert!(is_silent(&stream));
    proxy.cut();
    assert_eq!(hear(&stream), "");
}

#[test]
fn a_dropped_reply_follows_a_request_that_arrived_and_happens_once() {
    let (proxy, heard) = echo();
    let trap = proxy.drop_reply_to("COMMIT");
    let mut stream = say(&proxy, "BEGIN\nCOM");
    assert_eq!(hear(&stream), "BEGIN");
    assert!(!trap.sprung());
    stream.write_all(b"MIT\n").unwrap();
    trap.wait();
    assert_eq!(hear(&stream), "");
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["BEGIN", "COMMIT"]);
    assert_eq!(hear(&say(&proxy, "COMMIT\n")), "COMMIT");
}

#[test]
fn a_held_reply_arrives_on_release() {
    let (proxy, _) = echo();
    let trap = proxy.hold_reply_to("promo");
    let stream = say(&proxy, "find promo\n");
    trap.wait();
    assert!(is_silent(&stream));
    trap.release();
    assert_eq!(hear(&stream), "find promo");
}

#[test]
fn only_new_connections_go_to_a_new_target() {
    let ((proxy, first), (other, second)) = (echo(), echo());
    let mut old = say(&proxy, "one\n");
    assert_eq!(hear(&old), "one");
    proxy.retarget(other.port());
    old.write_all(b"two\n").unwrap();
    assert_eq!([hear(&old), hear(&say(&proxy, "three\n"))], ["two", "three"]);
    assert_eq!(first.try_iter().collect::<Vec<_>>(), ["one", "two"]);
    assert_eq!(second.try_iter().collect::<Vec<_>>(), ["three"]);
}
