//! Rows that are not kept: counting them, and writing them where a person can fix them.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shorthop_domain::formula;

use crate::error::{Error, Result};
use crate::read::Row;
use crate::sorter::Sorter;
use crate::{Problem, Report};

const HEADER: &str = "line,reason,code,url,created_at,clicks,expires_at,status";

/// A problem, and a sentence about it.
#[derive(Clone, Debug)]
pub(crate) struct Rejection(pub(crate) Problem, pub(crate) String);

impl Rejection {
    pub(crate) fn new(problem: Problem, reason: impl Into<String>) -> Self {
        Self(problem, reason.into())
    }

    pub(crate) fn code_taken() -> Self {
        Self::new(Problem::CodeTaken, "A link to somewhere else has this code.")
    }
}

/// A [`Report`] in the making.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) report: Report,
    rejects: Option<Rejects>,
}

struct Rejects {
    path: PathBuf,
    file: File,
    by_line: Sorter<(String, Row)>,
}

impl Tally {
    /// Also keeps the rejected rows for `path`, which is opened now and replaced at the end.
    pub(crate) fn keeping_rejects(path: &Path, input: &Metadata) -> Result<Self> {
        let file = open(path, input).map_err(|cause| unusable(path, cause))?;
        let rejects = Rejects { path: path.to_owned(), file, by_line: Sorter::new() };
        Ok(Self { report: Report::default(), rejects: Some(rejects) })
    }

    pub(crate) fn reject(&mut self, row: Row, Rejection(problem, reason): Rejection) -> Result<()> {
        self.report.reject(problem, row.line, &reason);
        let Some(rejects) = &mut self.rejects else { return Ok(()) };
        rejects.by_line.push(&row.line.to_be_bytes(), &(format!("{problem}: {reason}"), row))
    }

    pub(crate) fn finish(self) -> Result<Report> {
        if let Some(Rejects { path, file, by_line }) = self.rejects {
            write(&file, by_line).map_err(|cause| unusable(&path, cause))?;
        }
        Ok(self.report)
    }
}

fn open(path: &Path, input: &Metadata) -> io::Result<File> {
    if let Some(existing) = path.metadata().ok().filter(Metadata::is_file) {
        if (existing.dev(), existing.ino()) == (input.dev(), input.ino()) {
            return Err(io::Error::other("it is the file being imported"));
        }
        // A slip of the hand must not cost someone their database, or any other file.
        let mut start = Vec::new();
        File::open(path)?.take(HEADER.len() as u64).read_to_end(&mut start)?;
        if !start.is_empty() && start != HEADER.as_bytes() {
            return Err(io::Error::other("it exists, and holds something else"));
        }
    }
    File::options().create(true).append(true).open(path)
}

fn write(file: &File, rows: Sorter<(String, Row)>) -> Result<(), Box<dyn std::error::Error>> {
    let mut rows = rows.finish()?;
    if file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    let mut out = csv::Writer::from_writer(file);
    out.write_record(HEADER.split(','))?;
    while let Some((_, (reason, row))) = rows.next()? {
        let Row { line, code, url, created_at, clicks, expires_at, status, .. } = row;
        for cell in [line.to_string(), reason, code, url, created_at, clicks, expires_at, status] {
            // The mark is harmless in a terminal, and the row stays rejected until someone looks.
            let printable = cell.replace(char::is_control, "\u{fffd}");
            out.write_field(formula::guard(&printable).as_bytes())?;
        }
        out.write_record(None::<&[u8]>)?;
    }
    Ok(out.flush()?)
}

fn unusable(path: &Path, cause: impl ToString) -> Error {
    Error::Rejects { path: path.to_owned(), cause: cause.to_string() }
}
