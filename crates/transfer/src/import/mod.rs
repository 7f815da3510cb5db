//! Importing a file: reading all of it first, and then writing what can be kept.

mod batches;
mod collisions;
mod entry;
mod foreign;
mod input;
mod reading;
mod restore;
mod roots;
mod survey;
mod verify;

use std::fmt;
use std::fs::File;
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use shorthop_domain::Destination;
use shorthop_service::{Caller, ImportRights, Shortener};
use tokio::runtime::Handle;
use tokio::sync::mpsc::Sender;
use tokio::task::spawn_blocking;

use self::input::{Contents, Input};
use self::reading::Reading;
use self::survey::{Survey, survey};
pub use self::verify::Verified;
use crate::error::{Error, Result, joined};
use crate::read::Choices;
use crate::rejects::Tally;
use crate::{DateOrder, Report};

/// The most rows, and the most bytes of their text, in one transaction. Every commit writes out the
/// index pages that it touched, so small ones are slow, while large ones keep servers waiting.
const BATCH_ROWS: usize = 20_000;
const BATCH_BYTES: usize = 5 << 20;

/// An import, and its options.
#[derive(Clone)]
#[must_use]
pub struct Import {
    shortener: Shortener,
    caller: Caller,
    domain: String,
    choices: Choices,
    dry_run: bool,
    keep_first: bool,
    date_order: Option<DateOrder>,
    rejects: Option<PathBuf>,
    on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Command,
    /// It runs in a server, for someone who has no flags to give.
    Upload,
    Verifying,
}

/// How far an [`Import`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// `false` while the file's bytes are read, and `true` once its links are being written.
    pub writing: bool,
    /// Bytes or links so far.
    pub done: u64,
    /// Bytes or links in all.
    pub total: u64,
}

/// Reads a file as an [`Import`] first does, without a database.
///
/// The report has the rows that are unusable in themselves, and counts nothing as imported.
pub fn check(bytes: &[u8]) -> Result<Report> {
    let reading = Reading {
        destination: &|text| Ok(Destination::parse(text)?),
        short_base: None,
        date_order: None,
        choices: &Choices::default(),
        rights: &ImportRights { is_admin: true, may_route_and_cap: true, ..Default::default() },
        now: Timestamp::now(),
        purpose: Purpose::Command,
    };
    let mut tally = Tally::default();
    survey(&mut Cursor::new(bytes), &reading, &mut tally)?;
    Ok(tally.report)
}

impl Import {
    /// The most links in an [upload](Self::run_upload).
    #[doc(hidden)]
    pub const MOST_UPLOADED_LINKS: u64 = 100_000;

    /// An import into the database of `shortener`, under its rules for destinations.
    pub fn new(shortener: &Shortener) -> Self {
        Self {
            shortener: shortener.clone(),
            caller: Caller::operator(),
            domain: String::new(),
            choices: Choices::default(),
            dry_run: false,
            keep_first: false,
            date_order: None,
            rejects: None,
            on_progress: Arc::new(drop),
            purpose: Purpose::Command,
        }
    }

    /// Imports for `caller` and not for the operator. The links become its account's, within its
    /// domains, its tier and its allowance.
    #[doc(hidden)]
    pub fn caller(self, caller: &Caller) -> Self {
        Self { caller: caller.clone(), ..self }
    }

    /// Puts every link on this short domain, whichever host it was on.
    #[doc(hidden)]
    pub fn domain(self, host: impl Into<String>) -> Self {
        Self { domain: host.into(), ..self }
    }

    /// Says which column holds the codes or short links, by its name or its number from 1.
    #[doc(hidden)]
    pub fn code_column(mut self, column: impl Into<String>) -> Self {
        self.choices.code = Some(column.into());
        self
    }

    /// Says which column holds the destinations. With a number, the table needs no header.
    #[doc(hidden)]
    pub fn url_column(mut self, column: impl Into<String>) -> Self {
        self.choices.url = Some(column.into());
        self
    }

    /// Leaves a column unread. One that may be a restriction otherwise stops the import.
    pub fn ignore_column(mut self, column: impl Into<String>) -> Self {
        self.choices.ignored.push(column.into());
        self
    }

    /// Gives the same report, and writes nothing to the database.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Of rows whose codes differ only in case, keeps the first rather than none. On a branded
    /// domain all are kept.
    pub fn keep_first(self, keep_first: bool) -> Self {
        Self { keep_first, ..self }
    }

    /// Settles dates that could be read two ways. Without it, such a date is an error.
    pub fn date_order(self, order: DateOrder) -> Self {
        Self { date_order: Some(order), ..self }
    }

    /// Writes the rows that are not kept to `path`, as CSV that can be fixed and imported.
    ///
    /// An earlier file of rejects is replaced. The input, or any other file, never is.
    pub fn rejects(self, path: impl Into<PathBuf>) -> Self {
        Self { rejects: Some(path.into()), ..self }
    }

    /// Calls `report` as the import goes on, from any thread.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(report), ..self }
    }

    /// Imports `file`, which may be a pipe. A row that cannot be kept is no error, but is reported.
    pub async fn run(self, file: File) -> Result<Report> {
        let rejects = match self.rejects.clone() {
            Some(path) => Some((path, file.metadata().map_err(Error::Read)?)),
            None => None,
        };
        let opened = spawn_blocking(move || {
            let rejects = rejects.map(|(path, input)| crate::rejects::open(path, &input));
            Ok((rejects.transpose()?, input::seekable(file)?))
        });
        let (rejects, file) = joined(opened).await?;
        let tally = self.import(file, Tally::new(rejects.is_some())).await?;
        joined(spawn_blocking(|| tally.finish(rejects))).await
    }

    /// [`Self::run`] in a server, for another shortener's file. It also gives the rejects file.
    #[doc(hidden)]
    pub async fn run_upload(self, file: Vec<u8>) -> Result<(Report, Vec<u8>)> {
        let this = Self { purpose: Purpose::Upload, ..self };
        let tally = this.import(Box::new(Cursor::new(file)), Tally::new(true)).await?;
        joined(spawn_blocking(|| tally.finish_in_memory())).await
    }

    async fn import(&self, file: Box<dyn Contents>, tally: Tally) -> Result<Tally> {
        let rights = self.rights().await?;
        let (file, survey, mut tally) = self.survey(file, &rights, tally).await?;
        match survey {
            Survey::Archive { links } => self.restore(file, links, &mut tally).await?,
            Survey::Entries { by_code, links, roots } => {
                self.add(by_code, links, &rights, &mut tally).await?;
                self.set_roots(roots, &rights, &mut tally).await?;
            }
        }
        Ok(tally)
    }

    async fn rights(&self) -> Result<ImportRights> {
        self.shortener.import_rights(&self.caller, &self.domain).await.map_err(Error::Refused)
    }

    async fn survey(
        &self,
        file: Box<dyn Contents>,
        rights: &ImportRights,
        mut tally: Tally,
    ) -> Result<(Box<dyn Contents>, Survey, Tally)> {
        let (this, rights) = (self.clone(), rights.clone());
        let surveyed = spawn_blocking(move || {
            let reading = Reading {
                destination: &|text| this.shortener.destination(text),
                short_base: Some(this.shortener.short_base()),
                date_order: this.date_order,
                choices: &this.choices,
                rights: &rights,
                now: this.shortener.store().now(),
                purpose: this.purpose,
            };
            let mut input = Input::new(file, &*this.on_progress)?;
            let survey = survey(&mut input, &reading, &mut tally)?;
            Ok((input.file, survey, tally))
        });
        joined(surveyed).await
    }

    fn written(&self, done: u64, total: u64) {
        (self.on_progress)(Progress { writing: true, done, total });
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import").field("dry_run", &self.dry_run).finish_non_exhaustive()
    }
}

/// Sends a batch from the reading thread, and waits until it is taken: two in memory are enough.
fn hand_over<T>(sender: &Sender<T>, batch: T) -> Result<()> {
    sender.blocking_send(batch).map_err(|_| Error::Stopped)?;
    Handle::current().block_on(sender.reserve()).map(drop).map_err(|_| Error::Stopped)
}
