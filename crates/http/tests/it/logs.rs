//! What reaches the log, and what never does.

use serde_json::Value;

use crate::own_process::{in_own_process, start_logging};
use crate::running::Running;
use crate::secure::{self, Http2};

#[test]
fn a_failure_is_one_line_with_its_id_and_cause() {
    let scenario = || {
        start_logging(&["--log-format", "json"]);
        let server = Running::start(&[]);
        let mut client = server.client();
        client.get("/");
        client.get("/status?404");
        eprintln!("{}", client.get("/fail").header("x-request-id").unwrap());
    };
    in_own_process("logs::a_failure_is_one_line_with_its_id_and_cause", scenario, |log| {
        let [line, id] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
        let line: Value = serde_json::from_str(line).unwrap();
        assert_eq!(line["request_id"], id);
        assert_eq!(line["route"], "fail");
        assert_eq!(line["status"], 500);
        assert!(line["cause"].as_str().unwrap().starts_with("disk full"));
    });
}

#[test]
fn an_outage_cannot_flood_or_forge_the_log() {
    let scenario = || {
        start_logging(&[]);
        let server = Running::start(&[]);
        let mut client = server.client();
        for _ in 0..1_000 {
            client.get("/fail");
        }
    };
    in_own_process("logs::an_outage_cannot_flood_or_forge_the_log", scenario, |log| {
        assert!((50..500).contains(&log.lines().count()), "{log}");
        assert!(log.lines().all(|line| line.contains("ERROR request failed")), "{log}");
        assert!(!log.contains('\u{1b}'), "{log}");
    });
}

#[test]
fn no_level_shows_an_address_a_path_or_a_query() {
    let scenario = async {
        start_logging(&["--log-level", "trace"]);
        let issued = secure::certificates();
        let server = secure::start(&issued, &[], |_| {});
        let mut client = Http2::connect(&server, &issued).await;
        for path in ["/secret", "/fail?secret", "/panic/call?secret", "/panic/future?secret"] {
            client.send("GET", path, b"").await;
        }
    };
    in_own_process(
        "logs::no_level_shows_an_address_a_path_or_a_query",
        || tokio::runtime::Runtime::new().unwrap().block_on(scenario),
        |log| {
            assert!(log.contains("DEBUG request answered") && log.contains("app.rs:"), "{log}");
            assert!(!log.contains("secret") && !log.contains("127.0.0.1"), "{log}");
        },
    );
}
