//! Looking into either database behind the shortener's back.

use diesel::connection::SimpleConnection;
use diesel::sql_types::Text;
use diesel::{Connection, RunQueryDsl, SqliteConnection};
use shorthop_testkit::TestDatabase;

/// The one column of each row that `statement` gives, if it gives any.
pub(crate) fn sql(db: &TestDatabase, statement: &str) -> Vec<String> {
    if db.port().is_some() {
        return db.sql(statement).concat();
    }
    let mut connection = SqliteConnection::establish(db.url()).unwrap();
    connection.batch_execute("PRAGMA busy_timeout = 60000").unwrap();
    diesel::dsl::sql::<Text>(statement).load(&mut connection).unwrap()
}
