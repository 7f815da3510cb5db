//! A store on a clock that stands still, and a way to run SQL behind its back.

use diesel::connection::SimpleConnection;
use diesel::dsl::sql;
use diesel::sql_types::BigInt;
use diesel::{Connection, RunQueryDsl, SqliteConnection};
use shorthop_domain::{Code, Destination};
use shorthop_storage::{Charge, Creation, Draft, LinkRecord, Outcome, Store, StoreOptions};
use shorthop_testkit::{Clock, TestDatabase};

pub(crate) async fn open(db: &TestDatabase) -> (Store, Clock) {
    let clock = Clock::at("2031-03-14T09:00:00Z");
    (StoreOptions::default().clock(clock.reader()).open(db.url()).await.unwrap(), clock)
}

pub(crate) fn draft(url: &str) -> Draft {
    Draft::new(Destination::parse(url).unwrap(), false)
}

pub(crate) fn aliased(url: &str, alias: &str) -> Draft {
    let mut draft = draft(url);
    draft.alias = Code::parse(alias);
    draft
}

pub(crate) fn anonymous(drafts: impl IntoIterator<Item = Draft>) -> Creation {
    Creation::new(drafts.into_iter().collect(), None, Charge::Free)
}

/// Makes a link of each draft, none of which may exist yet.
pub(crate) async fn links(
    store: &Store,
    drafts: impl IntoIterator<Item = Draft>,
) -> Vec<LinkRecord> {
    let outcomes = store.create(anonymous(drafts)).await.unwrap().into_iter();
    let created = outcomes.map(|outcome| match outcome {
        Outcome::Created(link) => link,
        other => panic!("not a new link: {other:?}"),
    });
    created.collect()
}

pub(crate) async fn link(store: &Store, alias: &str) -> LinkRecord {
    links(store, [aliased("example.com", alias)]).await.remove(0)
}

pub(crate) fn execute(db: &TestDatabase, statements: &str) {
    match db.port() {
        Some(_) => drop(db.sql(statements)),
        None => sqlite(db).batch_execute(statements).unwrap(),
    }
}

/// The one integer that `query` selects.
pub(crate) fn number(db: &TestDatabase, query: &str) -> i64 {
    match db.port() {
        Some(_) => db.sql(query)[0][0].parse().unwrap(),
        None => sql::<BigInt>(query).get_result(&mut sqlite(db)).unwrap(),
    }
}

pub(crate) fn sqlite(db: &TestDatabase) -> SqliteConnection {
    let mut connection = SqliteConnection::establish(db.url()).unwrap();
    connection.batch_execute("PRAGMA busy_timeout = 60000").unwrap();
    connection
}
