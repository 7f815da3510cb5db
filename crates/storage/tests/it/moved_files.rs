//! An SQLite file that is moved, deleted or replaced while it is open.

use std::fs;

use futures_util::future::join_all;
use shorthop_domain::Code;
use shorthop_storage::{Error, Store};
use shorthop_testkit::TestDatabase;

use crate::rig::{anonymous, draft, link, open};

async fn assert_refuses(store: &Store) {
    let code = Code::parse("before").unwrap();
    let created = store.create(anonymous([draft("example.com/lost")])).await.map(drop);
    // So many at once that some need new connections.
    let reads = join_all([(); 8].map(|()| store.link(&code))).await;
    for result in reads.into_iter().map(|read| read.map(drop)).chain([created]) {
        let is_clear = matches!(&result, Err(Error::Unavailable(why)) if why.contains("was moved"));
        assert!(is_clear, "{result:?}");
    }
}

async fn codes(store: &Store) -> Vec<String> {
    let links = store.list_links(None, "", None, 10).await.unwrap();
    links.iter().map(|link| link.code.to_string()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_done_while_any_of_the_three_files_is_away() {
    for suffix in ["", "-wal", "-shm"] {
        let db = TestDatabase::sqlite();
        let (file, away) = (format!("{}{suffix}", db.url()), format!("{}.away", db.url()));
        let store = open(&db).await.0;
        link(&store, "before").await;
        fs::rename(&file, &away).unwrap();
        assert_refuses(&store).await;
        assert!(!fs::exists(&file).unwrap(), "{file} was made anew");

        fs::rename(&away, &file).unwrap();
        link(&store, "after").await;
        assert_eq!(codes(&store).await, ["after", "before"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_log_goes_into_the_file_that_left_and_not_into_its_replacement() {
    let db = TestDatabase::sqlite();
    let (copy, away) = (format!("{}.copy", db.url()), format!("{}.away", db.url()));
    let store = open(&db).await.0;
    link(&store, "early").await;
    store.backup(copy.as_ref()).await.unwrap();
    link(&store, "before").await;
    fs::rename(db.url(), &away).unwrap();
    fs::rename(&copy, db.url()).unwrap();
    assert_refuses(&store).await;

    assert_eq!(fs::metadata(format!("{}-wal", db.url())).unwrap().len(), 0);
    // Under a new name, since this process still has the file open with its old `-shm`.
    fs::copy(&away, &copy).unwrap();
    assert_eq!(codes(&Store::open(&copy).await.unwrap()).await, ["before", "early"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_symbolic_link_that_leads_elsewhere_counts_as_a_move() {
    let (db, other) = (TestDatabase::sqlite(), TestDatabase::sqlite());
    let current = format!("{}.current", db.url());
    open(&other).await;
    std::os::unix::fs::symlink(db.url(), &current).unwrap();
    let store = Store::open(&current).await.unwrap();
    link(&store, "before").await;
    fs::remove_file(&current).unwrap();
    std::os::unix::fs::symlink(other.url(), &current).unwrap();
    assert_refuses(&store).await;
}
