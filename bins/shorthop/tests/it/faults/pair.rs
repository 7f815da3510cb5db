//! One server of each kind on one database, and what a user does with them.

use std::process::Stdio;

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use serde_json::json;
use shorthop_testkit::{Metrics, Process, Proxy, Reply, Settings, TestDatabase, eventually};

pub(super) struct Pair {
    pub(super) api: Process,
    pub(super) redirect: Process,
    pub(super) api_metrics: Metrics,
    pub(super) redirect_metrics: Metrics,
}

impl Pair {
    pub(super) fn on(database_url: &str) -> Self {
        Self::with(&settings(database_url))
    }

    pub(super) fn with(settings: &Settings) -> Self {
        Self::with_each(settings, settings)
    }

    /// Only the redirect server reaches PostgreSQL through the proxy.
    pub(super) fn with_wire(db: &TestDatabase) -> (Self, Proxy) {
        let wire = Proxy::to(db.port().unwrap());
        (Self::with_each(&settings(db.url()), &settings(&wire.reroute(db.url()))), wire)
    }

    pub(super) fn with_each(api: &Settings, redirect: &Settings) -> Self {
        let (api, api_metrics) = Metrics::offered_by(api.clone());
        let (redirect, redirect_metrics) = Metrics::offered_by(redirect.clone());
        let api = Process::start("api-server", &api);
        let redirect = Process::start("redirect-server", &redirect);
        Self { api, redirect, api_metrics, redirect_metrics }
    }

    pub(super) fn try_create(&self, code: &str) -> Reply {
        self.api.client().post("/v1/links", &json!({ "url": destination(code), "alias": code }))
    }

    #[track_caller]
    pub(super) fn create(&self, code: &str) {
        let reply = self.try_create(code);
        assert_eq!(reply.status, 201, "{reply:?}");
    }

    /// What the short link answers. This is not a click.
    pub(super) fn status(&self, code: &str) -> u16 {
        self.redirect.client().get(&format!("/{code}")).status
    }

    #[track_caller]
    pub(super) fn click(&self, code: &str, times: u64) {
        let mut browser = self.redirect.client().like_a_browser();
        for _ in 0..times {
            let reply = browser.get(&format!("/{code}"));
            assert_eq!((reply.status, reply.header("location")), (302, Some(&*destination(code))));
        }
    }

    /// `None` while the API cannot tell.
    pub(super) fn clicks(&self, code: &str) -> Option<u64> {
        self.api.client().get(&format!("/v1/links/{code}")).json()["clicks"].as_u64()
    }

    #[track_caller]
    pub(super) fn await_clicks(&self, code: &str, at_least: u64) {
        eventually("the clicks to be stored", || self.clicks(code) >= Some(at_least));
    }

    /// Stops the redirect server once the clicks have arrived, so that no duplicate can follow.
    #[track_caller]
    pub(super) fn assert_final_clicks(&mut self, code: &str, expected: u64) {
        self.await_clicks(code, expected);
        assert!(self.redirect.terminate().success());
        assert_eq!(self.clicks(code), Some(expected));
    }
}

pub(super) fn settings(database_url: &str) -> Settings {
    Settings::new().set("database-url", database_url).set("rate-limits", "off")
}

pub(super) fn destination(code: &str) -> String {
    format!("https://{code}.example.com/")
}

/// Runs `statements` on either kind of database, as an administrator would.
pub(super) fn execute(db: &TestDatabase, statements: &str) {
    match db.port() {
        Some(_) => drop(db.sql(statements)),
        None => drop(sqlite_after(db, statements)),
    }
}

/// A connection of the test's own to an SQLite file, which has run `statements`.
pub(super) fn sqlite_after(db: &TestDatabase, statements: &str) -> SqliteConnection {
    let mut connection = SqliteConnection::establish(db.url()).unwrap();
    connection.batch_execute(&format!("PRAGMA busy_timeout = 60000; {statements}")).unwrap();
    connection
}

/// Runs a `shorthop` command, and returns its complaint if it fails.
pub(super) fn complaint(settings: &Settings, arguments: &[&str]) -> Option<String> {
    let output =
        settings.command("shorthop").args(arguments).stdout(Stdio::null()).output().unwrap();
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}
