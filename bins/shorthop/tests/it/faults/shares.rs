//! While one client's slow queries pile up on PostgreSQL, everyone else is served.

use std::io::Write;
use std::net::{Ipv4Addr, TcpStream};
use std::thread;

use serde_json::json;
use shorthop_testkit::{HttpClient, Metrics, Process, TestDatabase, eventually};

use super::pair::settings;

/// A lock on one table, which makes every query on it as slow as the test likes.
struct Stall<'a>(&'a TestDatabase);

impl<'a> Stall<'a> {
    fn during(db: &'a TestDatabase, table: &str, work: impl FnOnce(&Self)) {
        let hold = format!(
            "SET application_name = 'stall'; DO $$ BEGIN LOCK TABLE {table}; PERFORM pg_sleep(120); \
             EXCEPTION WHEN query_canceled THEN NULL; END $$"
        );
        thread::scope(|scope| {
            scope.spawn(|| db.sql(&hold));
            let stall = Self(db);
            eventually("the lock", || stall.sessions("wait_event = 'PgSleep'") == 1);
            work(&stall);
        });
    }

    fn sessions(&self, which: &str) -> u32 {
        let query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()";
        self.0.sql(&format!("{query} AND {which}"))[0][0].parse().unwrap()
    }

    fn queries_waiting(&self) -> u32 {
        self.sessions("wait_event_type = 'Lock'")
    }
}

impl Drop for Stall<'_> {
    fn drop(&mut self) {
        self.0.sql(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity \
             WHERE datname = current_database() AND application_name = 'stall'",
        );
    }
}

/// `count` connections from 127.0.0.1 that have each sent one request.
fn flood(server: &Process, count: usize, path: &str, key: &str) -> Vec<TcpStream> {
    let request = format!("GET {path} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {key}\r\n\r\n");
    let send = |_| {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, server.port())).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream
    };
    (0..count).map(send).collect()
}

fn neighbour(server: &Process) -> HttpClient {
    server.client().with_source(Ipv4Addr::new(127, 0, 0, 2))
}

fn new_key(server: &Process, name: &str) -> String {
    server.cli(&["keys", "create", "--name", name, "--tier", "free"]).trim().to_owned()
}

fn create(client: &mut HttpClient, code: &str) {
    let reply = client.post("/v1/links", &json!({ "url": "example.com", "alias": code }));
    assert_eq!(reply.status, 201, "{reply:?}");
}

fn assert_others_are_served(server: &Process) {
    let mut client = neighbour(server);
    create(&mut client, "other");
    assert_eq!(
        ["/other", "/other", "/other+"].map(|path| client.get(path).status),
        [302, 302, 200]
    );
    assert_eq!(["/nothing", "/-/ready"].map(|path| client.get(path).status), [404, 200]);
    server.cli(&["links", "disable", "other"]);
    eventually("the change to arrive", || client.get("/other").status == 410);
}

#[test]
fn wrong_keys_take_few_of_postgres_connections_and_half_of_the_requests() {
    let db = TestDatabase::postgres();
    let (limited, metrics) = Metrics::offered_by(settings(db.url()).set("max-requests", "200"));
    let server = Process::start("shorthop", &limited);
    let wrong = new_key(&server, "gone");
    server.cli(&["keys", "revoke", "gone"]);
    Stall::during(&db, "accounts", |stall| {
        let _flood = flood(&server, 300, "/v1/account", &wrong);
        eventually("the flood to be shed", || metrics.read("http_shed_requests_total") >= 190);
        eventually("its queries", || stall.queries_waiting() >= 4);
        assert_eq!(stall.queries_waiting(), 4);
        let mut client = neighbour(&server);
        let statuses =
            ["/nothing", "/v1/links/nothing", "/-/ready"].map(|it| client.get(it).status);
        assert_eq!(statuses, [404, 404, 200]);
    });
}

#[test]
fn one_accounts_statistics_take_one_of_postgres_connections() {
    let db = TestDatabase::postgres();
    let server = Process::start("shorthop", &settings(db.url()));
    let [greedy, other] = ["greedy", "other"].map(|name| new_key(&server, name));
    let keyed = |key| neighbour(&server).with_header("authorization", &format!("Bearer {key}"));
    create(&mut keyed(&greedy), "busy");
    Stall::during(&db, "click_details", |stall| {
        let _flood = flood(&server, 300, "/v1/account/links/busy/stats", &greedy);
        eventually("its query", || {
            stall.sessions("wait_event_type = 'Lock' AND query ~ 'GROUP BY'") > 0
        });
        assert_others_are_served(&server);
        assert_eq!(keyed(&other).get("/v1/account/links?q=x").status, 200);
        assert_eq!(stall.sessions("wait_event_type = 'Lock' AND query ~ 'GROUP BY'"), 1);
    });
}

#[test]
fn misses_changes_and_readiness_have_postgres_connections_of_their_own() {
    let db = TestDatabase::postgres();
    let small = settings(db.url()).set("pool-size", "4");
    let server = Process::start("shorthop", &small);
    let (key, mut client) = (new_key(&server, "busy"), neighbour(&server));
    create(&mut client, "cold");
    Stall::during(&db, "accounts", |stall| {
        let _flood = flood(&server, 20, "/v1/account", &key);
        eventually("every other connection to wait", || stall.queries_waiting() == 2);
        assert_eq!(["/cold", "/-/ready"].map(|path| client.get(path).status), [302, 200]);
        db.sql(
            "UPDATE links SET url = 'https://moved.example/'; INSERT INTO changes VALUES (1, 'cold'); \
             UPDATE counters SET value = 1 WHERE name = 'changes'",
        );
        eventually("the change", || {
            client.get("/cold").header("location") == Some("https://moved.example/")
        });
        assert_eq!(stall.queries_waiting(), 2);
    });
}
