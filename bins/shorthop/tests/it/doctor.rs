//! `shorthop doctor`.

use std::fs;

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use shorthop_testkit::{
    CertificateKind, Certificates, Port, Process, Settings, TestDatabase, eventually,
    on_each_database,
};

use crate::cli::run;

on_each_database!(a_sound_installation_has_no_problem_until_its_server_stops);

/// The lines that name a problem.
fn problems(settings: &Settings) -> Vec<String> {
    let output = settings.command("shorthop").arg("doctor").output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    let found = said.lines().filter_map(|line| line.strip_prefix("  PROBLEM  "));
    let found = Vec::from_iter(found.map(str::to_owned));
    assert!(said.contains("\nClock\n") && output.status.success() == found.is_empty(), "{said}");
    found
}

async fn a_sound_installation_has_no_problem_until_its_server_stops(db: TestDatabase) {
    let port = Port::reserve();
    let mut settings = Settings::new().set("database-url", db.url()).set("blocklist", "feed.txt");
    settings = settings.set("listen", port.address().to_string());
    if db.port().is_none() {
        settings = settings.set("backup-dir", "copies");
    }
    fs::write(settings.folder().join("feed.txt"), "phish.example").unwrap();
    let mut server = Process::spawn("shorthop", &settings, port);
    server.wait_until_ready();
    eventually("a clean bill", || problems(&settings).is_empty());
    assert_eq!(run(&settings, "doctor").contains("agrees with PostgreSQL's"), db.port().is_some());
    server.kill();
    let found = problems(&settings);
    assert!(
        found.len() == 3 && found.iter().all(|it| it.contains("cannot be reached")),
        "{found:?}"
    );
}

#[test]
fn each_mistake_is_named_with_its_remedy() {
    let empty = Settings::new().set("status-probe-url", "http://127.0.0.1:1");
    assert!(problems(&empty)[0].contains("there is no file"));
    assert!(!empty.folder().join("shorthop.db").exists());

    run(&empty, "links create example.com");
    run(&empty, "domains add brand.example");
    let public = empty.clone().set("short-base", "go.example.org").set("site-base", "example.org");
    let with = |it: &Certificates| {
        public.clone().set("tls-cert", it.cert_path()).set("tls-key", it.key_path())
    };
    let partial = Certificates::new(&["*.example.org", "example.org"]);
    let expired = Certificates::of_kind(CertificateKind::Expired, "example.org");
    fs::create_dir(empty.folder().join("old")).unwrap();
    fs::write(empty.folder().join("old/shorthop-2020-01-01.db"), "").unwrap();
    let usual = problems(&empty);
    for (settings, sentence) in [
        (empty.clone().set("listen", "0.0.0.0:1"), "only this machine can open. Set --short-base"),
        (empty.clone().set("short-base", "go.example.org"), "--site-base is not"),
        (public.clone().set("site-base", "brand.example"), "both a branded domain and"),
        (public.clone(), "they all share one rate limit. Set --trusted-proxies"),
        (public.clone().set("trusted-proxies", "0.0.0.0/0"), "Name only your proxies"),
        (public.clone().set("http-listen", "127.0.0.1:1"), "needs --acme on or --tls-cert"),
        (with(&partial), "is not for brand.example"),
        (with(&partial).set("tls-key", expired.key_path()), "will not start: --tls-key"),
        (with(&partial).set("short-base", "http://go.example.org"), "Make it https"),
        (with(&expired), "ran out at 2001-01-01"),
        (empty.clone().set("blocklist", "feed.txt"), "feed.txt has not loaded yet"),
        (public.clone(), "Set --backup-dir"),
        (empty.clone().set("backup-dir", "old"), "is of 2020-01-01"),
    ] {
        let has = |found: &[String]| found.iter().any(|it| it.contains(sentence));
        let found = problems(&settings);
        assert!(has(&found) && !has(&usual), "{sentence}: {found:?}");
    }
    assert!(!problems(&with(&partial)).concat().contains("not for go.example.org"));

    let file = empty.folder().join("shorthop.db").display().to_string();
    let into_the_future = "UPDATE links SET created_at = 4102444800000";
    SqliteConnection::establish(&file).unwrap().batch_execute(into_the_future).unwrap();
    assert!(problems(&empty).concat().contains("dated 2100-01-01"));
}

#[test]
fn a_database_of_an_older_version_is_left_as_it_is() {
    let settings = Settings::new().set("status-probe-url", "http://127.0.0.1:1");
    let file = settings.folder().join("shorthop.db");
    fs::write(&file, include_bytes!("../released/1/shorthop.sqlite")).unwrap();
    for _ in 0..2 {
        assert!(problems(&settings)[0].contains("it has schema version 1"));
    }
}
