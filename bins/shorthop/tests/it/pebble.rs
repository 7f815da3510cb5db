//! Automatic HTTPS against a real ACME server, with curl as the visitor.

use std::process::Command;

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use shorthop_testkit::{
    HttpClient, Metrics, Pebble, Port, Postgres, Process, Program, Settings, eventually,
};

use crate::cli::{run, run_json};

const RELEASED_GRANTS: &str = include_str!("../released/1/redirect-grants.sql");
const NINETY_DAYS: u32 = 90 * 86_400;
const OWN: &str = "sho.example.org";

fn settings(pebble: &Pebble) -> Settings {
    let settings = Settings::new().set("short-base", OWN).set("site-base", OWN);
    pebble.for_server(settings.set("status-probe-url", "http://127.0.0.1:1"))
}

/// What curl prints for `https://name/path` at `port`, or `None` if it refuses the certificate.
fn curl(port: u16, name: &str, path: &str, arguments: &[&str]) -> Option<String> {
    let mut curl = Command::new(Program::new("curl", "curl").path());
    curl.env_clear().args(["-qs", "--connect-to", &format!("::127.0.0.1:{port}")]).args(arguments);
    let output = curl.arg(format!("https://{name}{path}")).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

fn is_secure(pebble: &Pebble, port: u16, name: &str) -> bool {
    let trust = ["--cacert", &pebble.root_path().display().to_string()];
    curl(port, name, "/-/live", &trust).is_some_and(|body| body == "live\n")
}

fn serial_number(port: u16) -> Option<String> {
    let said = curl(port, OWN, "/-/live", &["--insecure", "--write-out", "%{certs}"])?;
    said.lines().find(|line| line.starts_with("Serial Number")).map(str::to_owned)
}

#[test]
fn one_server_gets_its_names_and_a_later_domain_whatever_another_s_dns_does() {
    let (http, tls, unused) = (Port::reserve(), Port::reserve(), Port::reserve());
    let pebble = Pebble::start(&http, &unused, NINETY_DAYS);
    let settings = settings(&pebble)
        .set("base-url", "api.example.org/v1")
        .set("http-listen", http.address().to_string())
        .set("acme-contact", "admin@example.org")
        .set("log-level", "debug");
    let (settings, metrics) = Metrics::offered_by(settings);
    pebble.set_resolving("early.example.net", false);
    run(&settings, "domains add early.example.net");
    let key = run(&settings, "keys create --name root --tier admin");
    let (port, mut server) = (tls.number(), Process::spawn("shorthop", &settings, tls));
    for name in [OWN, "api.example.org"] {
        eventually(name, || is_secure(&pebble, port, name));
    }

    let failing = r#"certificate_failing{host="early.example.net",reason=""#;
    eventually("the failure", || metrics.text().contains(failing));
    let early = run_json(&settings, "domains list")[0]["certificate"].clone();
    let why = early["error"].as_str().unwrap();
    assert!(why.contains("DNS") && early["expires_at"].is_null(), "{early}");
    assert!(run(&settings, "domains list").contains(why));
    let jar = settings.folder().join("cookies").display().to_string();
    let (origin, key) = (format!("Origin: https://{OWN}"), format!("key={}", key.trim()));
    curl(port, OWN, "/login", &["-k", "-c", &jar, "-H", &origin, "-d", &key]).unwrap();
    let console = curl(port, OWN, "/admin/domains", &["-k", "-b", &jar]).unwrap();
    assert!(console.contains("no certificate") && console.contains("It says"), "{console}");
    let doctor =
        String::from_utf8(settings.command("shorthop").arg("doctor").output().unwrap().stdout);
    assert!(doctor.unwrap().contains("`shorthop domains retry early.example.net`"));

    assert!(curl(port, "stranger.example.net", "/", &["--insecure"]).is_none());
    run(&settings, "domains add late.example.net");
    run(&settings, "links create example.com/late --domain late.example.net --alias sale");
    eventually("the later domain", || is_secure(&pebble, port, "late.example.net"));
    let location = ["-k", "--write-out", "%{http_version} %{redirect_url}"];
    assert_eq!(
        curl(port, "late.example.net", "/sale", &location).unwrap(),
        "2 https://example.com/late"
    );
    assert_eq!((pebble.orders(), metrics.read("certificates_missing")), (4, 1));

    let before = serial_number(port).unwrap();
    assert!(server.terminate().success());
    server.restart();
    assert_eq!(serial_number(port), Some(before));
    // The retry goes by HTTP again, and its order shows that the issuer has looked at every name.
    pebble.set_resolving("early.example.net", true);
    run(&settings, "domains retry early.example.net");
    eventually("the mended domain", || is_secure(&pebble, port, "early.example.net"));
    assert_eq!(pebble.orders(), 5);
    assert!(!metrics.text().contains(failing));
    assert!(metrics.read("certificate_seconds_left") > 89 * 86_400);

    run(&settings, "domains remove early.example.net");
    eventually("its certificate to go", || !is_secure(&pebble, port, "early.example.net"));
    run(&settings, "domains add early.example.net");
    eventually("it to come back", || is_secure(&pebble, port, "early.example.net"));
    assert_eq!(pebble.orders(), 5);
    for text in [run(&settings, "export"), server.log()] {
        assert!(!text.contains("PRIVATE KEY") && !text.contains("key_pkcs8"), "{text}");
    }
    let challenge = HttpClient::new(http.number()).get("/.well-known/acme-challenge/guess");
    assert_eq!(challenge.status, 404);
}

#[test]
fn on_postgres_one_node_orders_and_the_narrow_role_proves_and_serves() {
    let (database, unused, tls) = (Postgres::start(), Port::reserve(), Port::reserve());
    let pebble = Pebble::start(&unused, &tls, NINETY_DAYS);
    let owner = settings(&pebble).set("database-url", database.url());
    run(&owner, "domains add one.example.net");
    database.sql(RELEASED_GRANTS);
    let narrow = database.url().replace("postgres@", "shorthop_redirect@");
    let mut redirect =
        Process::spawn("redirect-server", &owner.clone().set("database-url", narrow), tls);
    redirect.wait_until_ready();
    let mut apis = [(); 2].map(|()| Process::start("api-server", &owner));
    for port in [redirect.port(), apis[0].port(), apis[1].port()] {
        for name in [OWN, "one.example.net"] {
            eventually(name, || is_secure(&pebble, port, name));
        }
    }
    assert_eq!(pebble.orders(), 2);

    let has_ordered = |node: &Process| node.log().contains("got a certificate");
    apis.sort_by_key(has_ordered);
    assert_eq!(apis.each_ref().map(has_ordered), [false, true]);
    assert!(apis[1].terminate().success());
    run(&owner, "domains add two.example.net");
    eventually("the other node", || is_secure(&pebble, redirect.port(), "two.example.net"));
    assert_eq!(pebble.orders(), 3);
    assert!(!database.log().contains("permission denied"), "{}", database.log());

    database.sql("CREATE ROLE analyst; GRANT SELECT ON links TO analyst");
    let seen_by =
        |role| database.sql(&format!("SET ROLE {role}; SELECT count(*) FROM served_certificates"));
    assert_eq!([seen_by("shorthop_redirect"), seen_by("analyst")], [[["3"]], [["0"]]]);
}

#[test]
fn a_certificate_is_renewed_and_outlasts_an_authority_that_is_away() {
    let (unused, tls) = (Port::reserve(), Port::reserve());
    let mut pebble = Pebble::start(&unused, &tls, 6);
    let (settings, metrics) = Metrics::offered_by(settings(&pebble));
    let (port, server) = (tls.number(), Process::spawn("shorthop", &settings, tls));
    eventually("the first certificate", || serial_number(port).is_some());
    let first = serial_number(port);
    eventually("its renewal", || serial_number(port) != first);

    pebble.stop();
    eventually("the failure", || {
        // On a busy machine, it may have stopped in the middle of the next order.
        if metrics.text().contains(r#"reason="unfinished""#) {
            run(&settings, &format!("domains retry {OWN}"));
        }
        metrics.text().contains(r#"reason="unreachable""#)
    });
    assert!(serial_number(port).is_some());
    // It has forgotten our account, too.
    pebble.restart();
    eventually("a certificate under the new root", || is_secure(&pebble, port, OWN));
    assert!(server.log().contains("cannot be reached"), "{}", server.log());
}

#[test]
fn an_order_outlasts_a_locked_database_and_is_made_again_after_a_restart() {
    let (unused, tls) = (Port::reserve(), Port::reserve());
    let pebble = Pebble::start(&unused, &tls, NINETY_DAYS);
    let settings = settings(&pebble);
    let (port, mut server) = (tls.number(), Process::spawn("shorthop", &settings, tls));
    let file = settings.folder().join("shorthop.db").display().to_string();
    eventually("the challenge", || pebble.log().contains("Starting 3 validations"));
    let mut other = SqliteConnection::establish(&file).unwrap();
    other.batch_execute("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE").unwrap();
    // The lease has gone by then.
    std::thread::sleep(std::time::Duration::from_secs(7));
    drop(other);
    eventually("the certificate", || is_secure(&pebble, port, OWN));
    assert_eq!(pebble.orders(), 1);

    run(&settings, "domains add late.example.net");
    eventually("its order", || pebble.orders() == 2);
    assert!(server.terminate().success());
    server.restart();
    eventually("another order", || is_secure(&pebble, port, "late.example.net"));
}
