//! A database that a newer version has migrated.

use shorthop_testkit::{Port, Process, TestDatabase, on_each_database};

use super::pair::{Pair, complaint, execute, settings};

on_each_database!(a_compatible_migration_stops_nothing, an_incompatible_one_is_refused_untouched);

fn migration(compatible_from: u32) -> String {
    format!(
        "BEGIN; ALTER TABLE links ADD COLUMN note TEXT; CREATE TABLE later (id BIGINT);
         INSERT INTO shorthop_migrations VALUES (1000, {compatible_from}); COMMIT"
    )
}

async fn a_compatible_migration_stops_nothing(db: TestDatabase) {
    let mut pair = Pair::on(db.url());
    pair.create("before");
    pair.click("before", 1);
    execute(&db, &migration(1));
    pair.create("during");
    pair.click("during", 1);
    pair.api.restart();
    pair.redirect.restart();
    pair.create("after");
    assert_eq!(["before", "during"].map(|code| pair.status(code)), [302, 302]);
    pair.click("after", 2);
    pair.assert_final_clicks("after", 2);
}

async fn an_incompatible_one_is_refused_untouched(db: TestDatabase) {
    let settings = settings(db.url());
    settings.cli(&["links", "create", "example.com"]);
    execute(&db, &migration(1000));
    let contents = || match db.port() {
        None => ["", "-wal"]
            .map(|end| std::fs::read(db.url().to_owned() + end).unwrap_or_default())
            .concat(),
        Some(_) => {
            db.sql("SELECT schema_to_xml('public', true, false, '')").concat().concat().into_bytes()
        }
    };
    let before = contents();

    let mut complaints = vec![complaint(&settings, &["links", "create", "example.org"]).unwrap()];
    for binary in ["shorthop", "api-server", "redirect-server"] {
        let mut server = Process::spawn(binary, &settings, Port::reserve());
        assert_eq!(server.wait().code(), Some(1));
        complaints.push(server.log());
    }
    for complaint in complaints {
        assert!(complaint.contains("it needs schema version 1000"), "{complaint}");
    }
    assert!(contents() == before, "the database changed");
}
