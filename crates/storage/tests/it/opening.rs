//! Opening, migrating and copying a database.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use diesel::connection::SimpleConnection;
use shorthop_domain::Code;
use shorthop_storage::{Error, Store};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{execute, link, open, sqlite};

on_each_database!(a_newer_schema_is_used_only_if_it_allows_that, a_part_of_schema_2_is_refused);

async fn a_newer_schema_is_used_only_if_it_allows_that(db: TestDatabase) {
    link(&open(&db).await.0, "kept").await;

    execute(&db, "INSERT INTO shorthop_migrations VALUES (900, 1)");
    let store = Store::open(db.url()).await.unwrap();
    assert!(store.link(&Code::parse("kept").unwrap()).await.unwrap().is_some());

    execute(&db, "INSERT INTO shorthop_migrations VALUES (901, 901)");
    assert!(matches!(Store::open(db.url()).await, Err(Error::TooNew { needed: 901, .. })));
}

async fn a_part_of_schema_2_is_refused(db: TestDatabase) {
    open(&db).await;
    execute(&db, "ALTER TABLE webhooks RENAME TO other");
    assert!(matches!(Store::open(db.url()).await, Err(Error::Unreleased)));
}

#[tokio::test]
async fn a_start_with_nothing_to_migrate_needs_no_write_lock() {
    let db = TestDatabase::sqlite();
    open(&db).await;
    let mut writer = sqlite(&db);
    writer.batch_execute("BEGIN IMMEDIATE").unwrap();
    Store::open(db.url()).await.unwrap();
}

#[tokio::test]
async fn an_unusable_address_is_refused_without_its_password() {
    let addresses = [
        "",
        ":memory:",
        "mysql://app:tangerine@127.0.0.1/links",
        "postgres:/app:tangerine@127.0.0.1/links",
        "app:tangerine@127.0.0.1/links",
        "host=127.0.0.1 password=tangerine",
        "postgres://app:tangerine@127.0.0.1:port/links",
    ];
    for address in addresses {
        let error = Store::open(address).await.unwrap_err();
        assert!(matches!(error, Error::Url(_)), "{address}: {error}");
        assert!(!error.to_string().contains("tangerine"), "{error}");
    }
}

#[tokio::test]
async fn a_backup_is_a_whole_database_and_replaces_no_file() {
    let (db, folder) = (TestDatabase::sqlite(), tempfile::tempdir().unwrap());
    let (store, target) = (open(&db).await.0, folder.path().join("monday's copy.db"));
    let before = link(&store, "before").await;
    std::fs::set_permissions(store.to_string(), Permissions::from_mode(0o600)).unwrap();
    store.backup(&target).await.unwrap();
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    link(&store, "after").await;

    assert!(matches!(store.backup(&target).await, Err(Error::Backup(_))));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    let copy = Store::open(target.to_str().unwrap()).await.unwrap();
    assert_eq!(copy.list_links(None, "", None, 10).await.unwrap(), [before]);
}

#[tokio::test]
async fn postgres_is_backed_up_with_its_own_tools() {
    let (db, folder) = (TestDatabase::postgres(), tempfile::tempdir().unwrap());
    let error = open(&db).await.0.backup(&folder.path().join("copy.db")).await.unwrap_err();
    assert!(error.to_string().contains("pg_dump"), "{error}");
}
