//! What can go wrong with a database.

/// A storage failure. Its message is for the operator's log, and never holds a password.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The database's address cannot be used.
    #[error("the database URL is unusable: {0}")]
    Url(String),
    /// The SQLite file had to exist, and does not.
    #[error("there is no file {0}")]
    NoFile(String),
    /// The database had to be in use, and is empty or another program's.
    #[error("{0} has no tables of Shorthop's")]
    NoTables(String),
    /// The database cannot be reached, does not answer, or stays locked.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The database refused a statement.
    #[error("a database query failed: {0}")]
    Query(String),
    /// More writes are waiting than the queue holds.
    #[error("too many writes are waiting for the database")]
    Overloaded,
    /// A newer Shorthop has migrated the database beyond what this one can use.
    #[error(
        "a newer Shorthop has migrated this database: it needs schema version {needed} or later, \
         and this program has version {ours}; nothing was changed"
    )]
    TooNew {
        /// The oldest schema version that can use the database.
        needed: i64,
        /// This program's schema version.
        ours: i64,
    },
    /// The database had to be left as it is, and needs migrating.
    #[doc(hidden)]
    #[error("it has schema version {found}, and this program has version {ours}")]
    Outdated { found: i64, ours: i64 },
    /// The PostgreSQL database cannot hold all of Unicode.
    #[error(
        "the database's encoding is {0}, and Shorthop needs UTF8: make one with `createdb \
         --encoding=UTF8 --template=template0`, and move any data there with pg_dump"
    )]
    Encoding(String),
    /// A backup could not be made.
    #[error("cannot back up the database: {0}")]
    Backup(String),
    /// The database has a schema that no release had.
    #[doc(hidden)]
    #[error(
        "a development build of Shorthop has migrated this database: export it with that build, \
         and import the file into a new database; nothing was changed"
    )]
    Unreleased,
}

impl Error {
    pub(crate) fn query(cause: impl std::fmt::Display) -> Self {
        Self::Query(cause.to_string())
    }

    pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(cause.to_string())
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
