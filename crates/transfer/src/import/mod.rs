//! Importing a file: reading all of it first, and then writing what can be kept.

mod collisions;
mod entry;
mod foreign;
mod input;
mod restore;

use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use shorthop_domain::Destination;
use shorthop_service::Shortener;
use shorthop_storage::{Domains, KnownDomains};
use tokio::runtime::Handle;
use tokio::sync::mpsc::Sender;
use tokio::task::spawn_blocking;

use self::entry::{Entry, Reading};
use self::input::Input;
use crate::error::{Error, Result, joined};
use crate::read::{self, Kind};
use crate::rejects::Tally;
use crate::sorter::Sorter;
use crate::{DateOrder, Report, archive};

/// The most rows, and the most bytes of their text, in one transaction. Every commit writes out the
/// index pages that it touched, so small ones are slow, while large ones keep servers waiting.
const BATCH_ROWS: usize = 20_000;
const BATCH_BYTES: usize = 5 << 20;

/// An import, and its options.
#[derive(Clone)]
#[must_use]
pub struct Import {
    shortener: Shortener,
    dry_run: bool,
    keep_first: bool,
    date_order: Option<DateOrder>,
    rejects: Option<PathBuf>,
    on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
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
    let destination = |text: &str| Ok(Destination::parse(text)?);
    let domains = &KnownDomains::default();
    let reading = Reading { destination: &destination, base_path: "", date_order: None, domains };
    let mut tally = Tally::default();
    survey(&mut Cursor::new(bytes), &reading, &mut tally)?;
    tally.finish()
}

impl Import {
    /// An import into the database of `shortener`, under its rules for destinations.
    pub fn new(shortener: &Shortener) -> Self {
        Self {
            shortener: shortener.clone(),
            dry_run: false,
            keep_first: false,
            date_order: None,
            rejects: None,
            on_progress: Arc::new(drop),
        }
    }

    /// Gives the same report, and writes nothing to the database.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Of rows whose codes differ only in case, keeps the first rather than none.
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
        Domains::of(self.shortener.store()).refresh().await?;
        let this = self.clone();
        let (input, survey, mut tally) = joined(spawn_blocking(move || this.read(file))).await?;
        match survey {
            Survey::Archive { links } => self.restore(input, links, &mut tally).await?,
            Survey::Entries { by_code, links } => self.add(by_code, links, &mut tally).await?,
        }
        joined(spawn_blocking(|| tally.finish())).await
    }

    fn read(&self, file: File) -> Result<(File, Survey, Tally)> {
        let mut tally = match &self.rejects {
            Some(path) => Tally::keeping_rejects(path, &file.metadata().map_err(Error::Read)?)?,
            None => Tally::default(),
        };
        let mut input = Input::new(file, &*self.on_progress)?;
        let base = self.shortener.short_base();
        let reading = Reading {
            destination: &|text| self.shortener.destination(text),
            base_path: base.as_str()[base.origin().len()..].trim_start_matches('/'),
            date_order: self.date_order,
            domains: &Domains::of(self.shortener.store()).known(),
        };
        let survey = survey(&mut input, &reading, &mut tally)?;
        Ok((input.file, survey, tally))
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

/// A file that has been read to its end without an error.
enum Survey {
    Archive { links: u64 },
    Entries { by_code: Sorter<Entry>, links: u64 },
}

fn survey(
    file: &mut (impl Read + Seek),
    reading: &Reading<'_>,
    tally: &mut Tally,
) -> Result<Survey> {
    let Kind::Rows(layout) = read::recognise(file)? else {
        tally.report.layout = "a Shorthop export".to_owned();
        let links = archive::read(read::decode(file)?, |_, _, _| Ok(()))?;
        return Ok(Survey::Archive { links });
    };
    let (mut by_code, mut links) = (Sorter::new(), 0);
    tally.report.layout = layout.read(file, &mut |row| {
        reading.entries(row, tally, |entry| {
            links += u64::from(!entry.rejected);
            by_code.push(entry.key().as_bytes(), &entry)
        })
    })?;
    Ok(Survey::Entries { by_code, links })
}

/// Sends a batch from the reading thread, and waits until it is taken: two in memory are enough.
fn hand_over<T>(sender: &Sender<T>, batch: T) -> Result<()> {
    sender.blocking_send(batch).map_err(|_| Error::Stopped)?;
    Handle::current().block_on(sender.reserve()).map(drop).map_err(|_| Error::Stopped)
}
