//! What stops an import or an export as a whole. A single bad row does not.

use std::io;
use std::path::PathBuf;

use tokio::task::JoinHandle;

/// Why an import or an export did not finish.
///
/// Whatever is wrong with the file itself is found before anything is written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("the file is {0}")]
    NotText(&'static str),
    #[doc(hidden)]
    #[error(
        "the file is SQL, which is not read; load it into its database, and export the table of \
         links as CSV, as with phpMyAdmin's Export or mysql --batch -e 'SELECT * FROM yourls_url'"
    )]
    Sql,
    #[doc(hidden)]
    #[error("the file is too large: {0}")]
    TooLarge(&'static str),
    #[error(
        "no column of destinations was found: name the columns in a first line such as \
         `code,url`, or just `url` above a list of URLs, or say which they are, as with \
         --code-column 1 --url-column 2"
    )]
    NoUrls,
    #[error(
        "line {line}: no column of codes is known, but {name:?} looks like one: name the old short \
         links `short_url` and their destinations `url`, or add an empty column `code` to give \
         every link a random one; or give --code-column and --url-column, or --ignore-column"
    )]
    UnknownColumn { line: u64, name: String },
    #[doc(hidden)]
    #[error("the file has no table with the {}", columns(.0))]
    NoSuchColumn(Vec<String>),
    #[doc(hidden)]
    #[error("{}", restrictions(.0))]
    Restrictions(Vec<(String, u64)>),
    #[doc(hidden)]
    #[error(
        "the file is a Shorthop export, which only the operator can restore, and only with its own \
         accounts and domains"
    )]
    WholeExport,
    #[doc(hidden)]
    #[error("{}", .0.cause().unwrap_or_else(|| .0.to_string()))]
    Refused(shorthop_service::Error),
    #[error("line {line}: {cause}")]
    Malformed { line: u64, cause: String },
    #[error(
        "line {line}: the date {value:?} could be read two ways; settle it with \
         --date-order day-first or --date-order month-first"
    )]
    AmbiguousDate { line: u64, value: String },
    #[error("the export is incomplete: {0}")]
    Truncated(String),
    #[error("the export has format version {0}, which needs a newer Shorthop than this one")]
    NewerFormat(u64),
    #[error("the rejected rows cannot go to {}: {cause}", path.display())]
    Rejects { path: PathBuf, cause: String },
    #[error("cannot read the file: {0}")]
    Read(io::Error),
    #[error("cannot write the export: {0}")]
    Write(io::Error),
    #[error("cannot use a temporary file (TMPDIR says where they go): {0}")]
    Temporary(io::Error),
    #[error(transparent)]
    Storage(#[from] shorthop_storage::Error),
    #[error("cannot check the destinations: {}", .0.cause().unwrap_or_else(|| .0.to_string()))]
    Service(shorthop_service::Error),
    #[error("the work was stopped before its end")]
    Stopped,
}

impl Error {
    pub(crate) fn malformed(line: u64, cause: impl Into<String>) -> Self {
        Self::Malformed { line, cause: cause.into() }
    }

    /// The JSON parser's words, without a line number that may count from elsewhere.
    pub(crate) fn json(line: u64, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let cause: String = cause.chars().filter(|c| !c.is_control()).take(200).collect();
        let hint = if cause == "expected value" { ", not a comment, a fence or NaN" } else { "" };
        let column = error.column();
        Self::malformed(line, format!("the JSON cannot be read: {cause}{hint} (column {column})"))
    }
}

fn columns(names: &[String]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("column {name:?}"))).join(" and the ")
}

fn restrictions(columns: &[(String, u64)]) -> String {
    let rows = |count| if count == 1 { "1 row".to_owned() } else { format!("{count} rows") };
    let found = columns.iter().map(|(name, count)| format!("{name:?} in {}", rows(*count)));
    let flags = columns.iter().map(|(name, _)| format!("--ignore-column {:?}", plain(name)));
    format!(
        "nothing was imported, because links may have been closed or limited by {}. Remove those \
         rows, or rename the column to one that is kept, such as expires_at or disabled. To publish \
         them all the same, add {}",
        Vec::from_iter(found).join(", "),
        Vec::from_iter(flags).join(" "),
    )
}

/// A name that no shell acts on, and that still names its column.
fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && !"_-. ".contains(c), "")
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The result of a task, whose panic becomes the caller's.
pub(crate) async fn joined<T>(task: JoinHandle<Result<T>>) -> Result<T> {
    task.await.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(Error::Stopped),
    })
}
