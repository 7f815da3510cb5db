//! Certificates and handshakes.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use rustls::{HandshakeKind, NamedGroup};
use shorthop_http::{Error, Server};
use shorthop_testkit::{Signal, eventually_async};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::own_process::{in_own_process, raise};
use crate::running::{Running, SOON, bind, parse};
use crate::secure::{Http2, certificates, connect, start};

async fn bind_with(cert: &Path, key: &Path) -> Result<Server, Error> {
    let flags = ["--tls-cert", cert.to_str().unwrap(), "--tls-key", key.to_str().unwrap()];
    bind(&parse(&flags).unwrap()).await
}

#[tokio::test]
async fn a_client_that_does_not_ask_for_http2_gets_http1() {
    let issued = certificates();
    let server = start(&issued, &[], |server| assert!(server.is_tls()));
    for protocols in [&[][..], &["http/1.1"], &["http/1.0"]] {
        let mut stream = connect(&server, &issued, protocols).await.unwrap();
        stream.write_all(b"GET / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n").await.unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).await.unwrap();
        assert!(text.starts_with("HTTP/1.1 200") && text.ends_with("hello"), "{text}");
    }
}

/// Asks once and leaves, and says how the handshake went.
async fn visit(server: &Running, browser: &TlsConnector) -> (HandshakeKind, NamedGroup) {
    let socket = TcpStream::connect(server.address).await.unwrap();
    let mut stream = browser.connect("localhost".try_into().unwrap(), socket).await.unwrap();
    stream.write_all(b"GET / HTTP/1.0\r\n\r\n").await.unwrap();
    stream.read_to_end(&mut Vec::new()).await.unwrap();
    let tls = stream.get_ref().1;
    (tls.handshake_kind().unwrap(), tls.negotiated_key_exchange_group().unwrap().name())
}

#[tokio::test]
async fn a_visitor_resumes_however_many_came_between_and_with_a_post_quantum_key() {
    let issued = certificates();
    let (server, other) = (start(&issued, &[], |_| {}), start(&issued, &[], |_| {}));
    let roots = Arc::new(shorthop_tls::read_roots(issued.ca_path()).unwrap());
    let browser = || TlsConnector::from(Arc::new(shorthop_tls::client_config(Arc::clone(&roots))));
    let returning = browser();
    assert_eq!(visit(&server, &returning).await, (HandshakeKind::Full, NamedGroup::X25519MLKEM768));
    // More than rustls would keep sessions for.
    for _ in 0..300 {
        visit(&server, &browser()).await;
    }
    for _ in 0..2 {
        assert_eq!(visit(&server, &returning).await.0, HandshakeKind::Resumed);
    }
    assert_eq!(visit(&other, &returning).await.0, HandshakeKind::Full);
}

#[test]
fn the_handshake_has_a_deadline() {
    let server = start(&certificates(), &[], |server| server.deadlines().handshake = SOON);
    server.send([0x16, 0x03, 0x01]).expect_close();
}

#[test]
fn a_stalled_handshake_does_not_hold_up_a_stop() {
    let server = start(&certificates(), &[], |_| {});
    let mut stalled = server.send([0x16]);
    server.finish();
    stalled.expect_close();
}

#[tokio::test]
async fn an_unusable_file_names_its_flag_and_fault() {
    let (issued, other) = (certificates(), certificates());
    let (cert, key) = (issued.cert_path(), issued.key_path());
    let folder = tempfile::tempdir().unwrap();
    let [missing, cut, huge] = ["missing", "cut", "huge"].map(|name| folder.path().join(name));
    fs::write(&cut, &issued.key_pem()[..80]).unwrap();
    fs::write(&huge, vec![b'\n'; (1 << 20) + 1]).unwrap();
    for (cert, key, flag, fault) in [
        (&missing, &key, "--tls-cert", "No such file"),
        (&huge, &key, "--tls-cert", "larger than 1 MiB"),
        (&key, &cert, "--tls-cert", "no certificate"),
        (&cert, &cert, "--tls-key", "no unencrypted private key"),
        (&cert, &cut, "--tls-key", "cut short"),
        (&cert, &other.key_path(), "--tls-key", "not the key of"),
    ] {
        let message = bind_with(cert, key).await.unwrap_err().to_string();
        assert!(message.starts_with(flag) && message.contains(fault), "{message}");
    }
}

#[tokio::test]
async fn one_file_saved_on_windows_can_hold_both() {
    let issued = certificates();
    let mut both =
        format!("\u{feff}{}{}", issued.cert_pem(), issued.key_pem()).replace('\n', "\r\n");
    both += &"\n".repeat((1 << 20) - both.len());
    fs::write(issued.cert_path(), both).unwrap();
    assert!(bind_with(&issued.cert_path(), &issued.cert_path()).await.unwrap().is_tls());
}

#[test]
fn a_hangup_loads_a_new_pair_and_survives_a_bad_one() {
    let scenario = async {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        tracing_subscriber::fmt().with_writer(fs::File::create(&log).unwrap()).init();
        let logged = |text| fs::read_to_string(&log).unwrap().contains(text);
        let (old, new) = (certificates(), certificates());
        let server = start(&old, &[], |_| {});
        let mut earlier = Http2::connect(&server, &old).await;

        fs::write(old.cert_path(), new.cert_pem()).unwrap();
        raise(Signal::HUP);
        eventually_async("a refused reload", async || logged("keeping the previous")).await;
        connect(&server, &old, &[]).await.unwrap();

        fs::write(old.key_path(), new.key_pem()).unwrap();
        raise(Signal::HUP);
        eventually_async("a reload", async || logged("reloaded")).await;
        connect(&server, &new, &[]).await.unwrap();
        connect(&server, &old, &[]).await.unwrap_err();
        assert_eq!(earlier.send("GET", "/", b"").await.status(), 200);
    };
    in_own_process(
        "tls::a_hangup_loads_a_new_pair_and_survives_a_bad_one",
        || tokio::runtime::Runtime::new().unwrap().block_on(scenario),
        |log| assert_eq!(log, ""),
    );
}
