//! An empty database for one test, of either kind.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::postgres::{self, Postgres};
use crate::watchdog::Watchdog;

/// Turns each `async fn name(db: TestDatabase)` into the tests `name::sqlite` and `name::postgres`.
///
/// The database lasts until the function returns, even if it drops `db` sooner.
#[macro_export]
macro_rules! on_each_database {
    (@on $kind:ident $test:ident) => {
        #[::tokio::test(flavor = "multi_thread")]
        async fn $kind() {
            let database = $crate::TestDatabase::$kind();
            super::$test(database.clone()).await;
        }
    };
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            $crate::on_each_database!(@on sqlite $test);
            $crate::on_each_database!(@on postgres $test);
        }
    )+};
}

/// An empty database, removed when its last clone is dropped.
#[derive(Clone, Debug)]
pub struct TestDatabase {
    url: String,
    home: Arc<Home>,
}

impl TestDatabase {
    /// An SQLite file, not yet made, in a folder of its own.
    pub fn sqlite() -> Self {
        let home = Watchdog::start();
        let url = home.folder().join("shorthop.db").display().to_string();
        Self { url, home: Arc::new(Home::Folder { _removed_on_drop: home }) }
    }

    /// A new database on a server that the whole test process shares.
    pub fn postgres() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("test_{}", MADE.fetch_add(1, Ordering::Relaxed));
        let server = shared_server();
        server.sql(&format!("CREATE DATABASE {name} TEMPLATE template0"));
        let url = format!("postgres://postgres@127.0.0.1:{}/{name}", server.port());
        Self { url, home: Arc::new(Home::Server { name }) }
    }

    /// A path for SQLite, a `postgres://` URL for PostgreSQL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The PostgreSQL server's port, or `None` for SQLite.
    pub fn port(&self) -> Option<u16> {
        matches!(*self.home, Home::Server { .. }).then(|| shared_server().port())
    }

    /// [`Postgres::sql`] in this database, which must be a PostgreSQL one.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> Vec<Vec<String>> {
        assert!(self.port().is_some(), "open an SQLite file with its own driver");
        postgres::sql(&self.url, statements)
    }
}

#[derive(Debug)]
enum Home {
    Folder { _removed_on_drop: Watchdog },
    Server { name: String },
}

impl Drop for Home {
    fn drop(&mut self) {
        if let Self::Server { name } = self {
            // Only to save disk: whatever is left goes with the server.
            let _ =
                postgres::try_sql(shared_server().url(), &format!("DROP DATABASE {name} (FORCE)"));
        }
    }
}

fn shared_server() -> &'static Postgres {
    static SERVER: OnceLock<Postgres> = OnceLock::new();
    SERVER.get_or_init(|| {
        Postgres::start_with(&["fsync=off", "full_page_writes=off", "max_connections=1000"])
    })
}
