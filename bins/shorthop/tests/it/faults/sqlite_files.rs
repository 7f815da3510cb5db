//! Which file an address names, and what happens when that file goes.

use std::fs;
use std::path::Path;

use shorthop_testkit::{Process, TestDatabase, eventually};

use super::pair::{Pair, complaint, settings};

fn databases_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string());
    let is_database = |name: &String| name.contains(".db") && !name.contains(".db-");
    let mut names: Vec<_> = names.map(Result::unwrap).filter(is_database).collect();
    names.sort();
    names
}

#[test]
fn every_form_of_address_is_one_file_to_servers_commands_and_backups() {
    let plain = settings("a.db");
    let folder = plain.folder().display();
    let forms = [
        "file:a.db".to_owned(),
        "sqlite://a.db?mode=rwc".to_owned(),
        "a.db?_journal_mode=WAL".to_owned(),
        format!("file://{folder}/%61.db?cache=shared"),
        format!("sqlite://{folder}/a.db?mode=rw"),
    ];
    for (made, form) in forms.iter().enumerate() {
        let settings = plain.clone().set("database-url", form);
        let server = Process::start("api-server", &settings);
        let body = serde_json::json!({ "url": format!("https://example.com/{made}") });
        assert_eq!(server.client().post("/v1/links", &body).status, 201, "{form}");
        assert_eq!(settings.cli(&["links", "list"]).lines().count(), made + 1, "{form}");

        settings.cli(&["backup", "file:copy.db"]);
        assert_eq!(databases_in(plain.folder()), ["a.db", "file:copy.db"], "{form}");
        let copy = plain.clone().set("database-url", "./file:copy.db");
        assert_eq!(copy.cli(&["links", "list"]).lines().count(), made + 1, "{form}");
        fs::remove_file(plain.folder().join("file:copy.db")).unwrap();
    }
    let absent = plain.set("database-url", "file:absent.db?mode=rw");
    assert!(complaint(&absent, &["keys", "create", "--name", "shop"]).is_some());
}

#[test]
fn data_that_release_1_stored_under_a_name_with_options_stays_in_use() {
    let settings = settings("sqlite://a.db?mode=rwc");
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/1/shorthop.sqlite");
    fs::copy(released, settings.folder().join("a.db?mode=rwc")).unwrap();
    let output = settings.command("shorthop").args(["links", "list"]).output().unwrap();
    let [listed, said] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(listed.contains("https://") && said.contains("an earlier version made"), "{said}");
    assert_eq!(databases_in(settings.folder()), ["a.db?mode=rwc", "a.db?mode=rwc.v1.backup"]);
}

#[test]
fn servers_refuse_a_replaced_file_and_harm_neither_it_nor_the_old_one() {
    let db = TestDatabase::sqlite();
    let (copy, away) = (format!("{}.copy", db.url()), format!("{}.away", db.url()));
    let mut pair = Pair::on(db.url());
    pair.create("early");
    pair.api.cli(&["backup", &copy]);
    pair.create("late");
    assert_eq!(pair.status("early"), 302);

    fs::rename(db.url(), &away).unwrap();
    fs::rename(&copy, db.url()).unwrap();
    assert_eq!(pair.try_create("lost").status, 500);
    for server in [&pair.api, &pair.redirect] {
        eventually("not to be ready", || server.client().get("/-/ready").status == 503);
        eventually("the cause", || server.log().contains("was moved, deleted or replaced"));
    }
    assert_eq!((pair.status("early"), pair.status("late")), (302, 503));

    pair.api.kill();
    pair.redirect.kill();
    pair.api.restart();
    pair.redirect.restart();
    assert_eq!(["early", "late", "lost"].map(|code| pair.status(code)), [302, 404, 404]);
    let old = settings(&away).cli(&["links", "list"]);
    assert!(old.contains("late") && !old.contains("lost"), "{old}");
}
