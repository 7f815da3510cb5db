use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, io};

use shorthop_testkit::{
    Certificates, Port, Postgres, Program, Redis, Standby, TestDatabase, eventually,
    on_each_database,
};

async fn starts_empty(db: TestDatabase) {
    if db.port().is_none() {
        let file = Path::new(db.url());
        assert!(!file.exists() && file.parent().unwrap().is_dir());
    } else {
        TestDatabase::postgres().sql("CREATE TABLE taken ()");
        assert_eq!(db.sql("CREATE TABLE taken (); SHOW server_encoding"), [["UTF8"]]);
    }
}

on_each_database!(starts_empty);

fn is_open(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

#[test]
fn postgres_keeps_its_rows_and_its_tls_over_a_stop() {
    let mut server = Postgres::start_tls(&Certificates::new(&["localhost"]));
    server.sql("CREATE TABLE kept AS SELECT 7, NULL::text");
    server.stop();
    assert!(!is_open(server.port()));
    server.restart();
    assert_eq!(server.sql("TABLE kept"), [["7", ""]]);
    assert_eq!(server.sql("SHOW ssl"), [["on"]]);
}

#[test]
fn a_promoted_standby_lacks_what_it_did_not_receive_and_can_have_a_standby_itself() {
    let mut primary = Postgres::start();
    primary.sql("CREATE TABLE kept AS SELECT 1 AS number");
    let standby = Standby::of(&primary);
    primary.sql("INSERT INTO kept VALUES (2)");
    standby.catch_up(&primary);
    standby.stop_receiving();
    primary.sql("INSERT INTO kept VALUES (3)");
    primary.stop();

    let second = standby.promote();
    let standby = Standby::of(&second);
    second.sql("INSERT INTO kept VALUES (4)");
    standby.catch_up(&second);
    assert_eq!(standby.promote().sql("TABLE kept ORDER BY 1"), [["1"], ["2"], ["4"]]);
}

#[test]
fn postgres_goes_when_its_test_process_is_killed() {
    const VICTIM: &str = "SHORTHOP_TEST_VICTIM";
    if env::var_os(VICTIM).is_some() {
        let db = TestDatabase::postgres();
        eprintln!("{} {}", db.port().unwrap(), db.sql("SHOW data_directory")[0][0]);
        io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let mut victim = Command::new(env::current_exe().unwrap())
        .args(["postgres_goes_when_its_test_process_is_killed", "--nocapture"])
        .env(VICTIM, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(victim.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let (port, data) = line.split_once(' ').unwrap();
    let (port, folder) = (port.parse().unwrap(), Path::new(data).parent().unwrap());
    assert!(is_open(port) && folder.exists());

    victim.kill().unwrap();
    victim.wait().unwrap();
    eventually("the server and its folder to go", || !folder.exists() && !is_open(port));
}

#[test]
fn redis_stops_and_returns_on_its_port() {
    let mut server = Redis::start();
    server.stop();
    assert!(!is_open(server.port()));
    server.restart();
    assert!(is_open(server.port()));
}

#[test]
fn certificate_files_go_with_their_owner() {
    let certificates = Certificates::new(&["localhost", "127.0.0.1"]);
    let path = certificates.ca_path();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), certificates.ca_pem());
    drop(certificates);
    assert!(!path.parent().unwrap().exists());
}

#[test]
fn a_reserved_port_is_locked_against_other_processes() {
    let port = Port::reserve();
    assert!(!port.is_listening());
    assert!(std::net::UdpSocket::bind(port.address()).is_err());
}

#[test]
#[should_panic(expected = "shorthop-absent is not installed: sudo apt-get install its-package")]
fn a_missing_program_names_its_package() {
    Program::new("shorthop-absent", "its-package").path();
}
