//! Several nodes on one server, and that server failing.

use std::io::Write;
use std::process::Command;
use std::sync::Once;
use std::{env, io};

use parking_lot::Mutex;
use shorthop_ratelimit::Limiter;
use shorthop_testkit::{Certificates, Proxy, Redis, eventually_async};

use crate::fixtures::{DAY, MINUTE, address, at, connected, is_up, left, me, minute, race};

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts recording; the result gives the lines logged so far about `server`.
fn record_log(server: &Redis) -> impl Fn() -> Vec<String> + use<> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tracing_subscriber::fmt().with_writer(|| LogWriter).init());
    let mark = format!("server=127.0.0.1:{}", server.port());
    move || {
        let log = String::from_utf8(LOG.lock().clone()).unwrap();
        log.lines().filter(|line| line.contains(&mark)).map(Into::into).collect()
    }
}

fn ask<T: redis::FromRedisValue>(server: &Redis, words: &[&str]) -> T {
    let mut connection = redis::Client::open(server.url()).unwrap().get_connection().unwrap();
    redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_share_one_allowance() {
    let server = Redis::start();
    let nodes = [connected(server.url()).await, connected(server.url()).await];
    assert_eq!(race(&nodes).await, 20);
    assert_eq!(left(&nodes[1], DAY, 0).await, 30);
}

#[tokio::test]
async fn keys_expire_and_hold_no_address() {
    let server = Redis::start();
    let limiter = connected(server.url()).await;
    for client in [me(), address("2001:db8::1"), me()] {
        limiter.take(client, &[(DAY, 1)], at(0)).await.unwrap();
    }
    let keys: Vec<String> = ask(&server, &["KEYS", "*:day"]);
    assert_eq!(keys.len(), 3);
    for key in keys {
        assert!(!key.contains("203.0") && !key.contains("2001:db8"), "{key}");
        assert!((86_000..=86_400).contains(&ask::<i64>(&server, &["TTL", &key])), "{key}");
    }
}

#[tokio::test]
async fn an_outage_is_limited_locally_and_logged_once_each_way() {
    let mut server = Redis::start();
    let limiter = connected(server.url()).await;
    let log = record_log(&server);
    let earlier = log().len();
    let stranded = limiter.take(me(), &[(MINUTE, 2)], at(0)).await.unwrap();

    server.stop();
    assert_eq!(race(std::slice::from_ref(&limiter)).await, 20);
    assert_eq!(limiter.refund(stranded).await, minute(18, 60));
    assert_eq!(left(&limiter, MINUTE, 0).await, 0, "the refund must not reach the local count");
    eventually_async("the warning", async || log().len() > earlier).await;

    server.restart();
    eventually_async("the shared count", async || left(&limiter, MINUTE, 0).await == 20).await;
    let lines = &log()[earlier..];
    assert!(
        lines.len() == 2 && lines[0].contains("away") && lines[1].contains("back"),
        "{lines:?}"
    );
}

#[tokio::test]
async fn a_hung_server_is_waited_for_once() {
    let server = Redis::start();
    let proxy = Proxy::to(server.port());
    let limiter = connected(&proxy.reroute(server.url())).await;
    limiter.take(me(), &[(MINUTE, 5)], at(0)).await.unwrap();

    proxy.hang();
    assert_eq!(left(&limiter, MINUTE, 0).await, 20);
    let local = tokio::select! {
        biased;
        grant = limiter.take(me(), &[(MINUTE, 1)], at(0)) => grant.unwrap(),
        () = async {} => panic!("the second call waited too"),
    };

    proxy.restore();
    eventually_async("the shared count", async || left(&limiter, MINUTE, 0).await == 15).await;
    limiter.refund(local).await;
    assert_eq!(left(&limiter, MINUTE, 0).await, 15, "a local refund must stay local");
}

#[tokio::test]
async fn closed_connections_and_flushed_scripts_are_no_outage() {
    let server = Redis::start();
    let limiter = connected(server.url()).await;
    let log = record_log(&server);
    let earlier = log().len();
    assert_eq!(ask::<u32>(&server, &["CLIENT", "KILL", "TYPE", "normal"]), 1);
    let redialled = || ask::<String>(&server, &["CLIENT", "LIST"]).contains("cmd=evalsha");
    eventually_async("a new connection", async || redialled() && is_up(&limiter)).await;
    ask::<()>(&server, &["SCRIPT", "FLUSH"]);
    limiter.take(me(), &[(DAY, 1)], at(0)).await.unwrap();
    assert_eq!(ask::<Vec<String>>(&server, &["KEYS", "*:day"]).len(), 1);
    assert_eq!(log().len(), earlier);
}

#[tokio::test]
async fn a_server_that_refuses_writes_counts_as_away() {
    let server = Redis::start_with(&["--maxmemory", "1"]);
    let log = record_log(&server);
    assert_eq!(race(&[Limiter::redis(server.url()).unwrap()]).await, 20);
    assert_eq!(log().len(), 1);
}

#[tokio::test]
async fn logs_in_and_never_logs_the_password() {
    let server = Redis::start_with(&["--requirepass", "open/sesame"]);
    let log = record_log(&server);
    let url = |password: &str| server.url().replace("//", &format!("//:{password}@")) + "/2";
    assert_eq!(race(&[Limiter::redis(&url("sesame")).unwrap()]).await, 20);
    assert!(log().len() == 1 && !log()[0].contains("sesame"), "{:?}", log());
    connected(&url("open%2Fsesame")).await;
}

/// Trust roots are read once per process, so the trusting side runs in a process of its own.
#[tokio::test]
async fn tls_needs_a_trusted_certificate() {
    const URL: &str = "SHORTHOP_TEST_URL";
    if let Ok(url) = env::var(URL) {
        connected(&url).await;
        return;
    }
    let certificates = Certificates::new(&["localhost"]);
    let server = Redis::start_tls(&certificates);
    let wary = Limiter::redis(server.url()).unwrap();
    assert_eq!(left(&wary, MINUTE, 0).await, 20);
    assert!(!is_up(&wary));

    let trusting = Command::new(env::current_exe().unwrap())
        .arg("tls_needs_a_trusted_certificate")
        .env(URL, server.url())
        .env("SSL_CERT_FILE", certificates.ca_path())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&trusting.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[tokio::test]
async fn a_window_that_a_wrong_clock_opened_lasts_no_longer_than_any_other() {
    let server = Redis::start();
    let limiter = connected(server.url()).await;
    limiter.take(me(), &[(MINUTE, 20)], at(30 * 86_400)).await.unwrap();
    let denial = limiter.take(me(), &[(MINUTE, 1)], at(0)).await.unwrap_err();
    assert_eq!(denial.retry_after().as_secs(), 60);
    let keys: Vec<String> = ask(&server, &["KEYS", "*:minute"]);
    assert!((1..=120).contains(&ask::<i64>(&server, &["TTL", &keys[0]])));
}
