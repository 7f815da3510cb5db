//! Rows that are not kept: counting them, and writing them where a person can fix them.

use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shorthop_domain::{Tag, formula};

use crate::Report;
use crate::error::{Error, Result};
use crate::read::Row;
use crate::rejection::Rejection;
use crate::sorter::Sorter;

const HEADER: &str = "line,reason,code,url,created_at,clicks,expires_at,status";
const MORE_COLUMNS: [&str; 8] = [
    "title",
    "tags",
    "starts_at",
    "max_clicks",
    "fallback_url",
    "forward_query",
    "routes",
    "domain",
];

/// A [`Report`] in the making.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) report: Report,
    /// The rejected rows with their reasons, if they are kept.
    by_line: Option<Sorter<(String, Row)>>,
    /// Whether any has something for [`MORE_COLUMNS`].
    is_wide: bool,
}

/// The file for the rejected rows, which is opened at the start and replaced at the end.
pub(crate) struct RejectsFile(PathBuf, File);

impl Tally {
    pub(crate) fn new(keeps_rows: bool) -> Self {
        Self { by_line: keeps_rows.then(Sorter::new), ..Self::default() }
    }

    pub(crate) fn reject(&mut self, row: Row, Rejection(problem, reason): Rejection) -> Result<()> {
        self.report.reject(problem, row.line, &reason);
        let Some(by_line) = &mut self.by_line else { return Ok(()) };
        self.is_wide |= more_cells(&row).iter().any(|cell| !cell.is_empty());
        by_line.push(&row.line.to_be_bytes(), &(format!("{problem}: {reason}"), row))
    }

    pub(crate) fn finish(self, rejects: Option<RejectsFile>) -> Result<Report> {
        let Some(RejectsFile(path, file)) = rejects else { return Ok(self.report) };
        let emptied =
            file.metadata().and_then(|it| if it.is_file() { file.set_len(0) } else { Ok(()) });
        emptied.map_err(|cause| unusable(&path, cause))?;
        self.write(&file).map_err(|cause| unusable(&path, cause))
    }

    pub(crate) fn finish_in_memory(self) -> Result<(Report, Vec<u8>)> {
        let mut rejects = Vec::new();
        let written = self.write(&mut rejects);
        Ok((written.map_err(|cause| Error::Write(io::Error::other(cause.to_string())))?, rejects))
    }

    fn write(self, out: impl Write) -> Result<Report, Box<dyn std::error::Error>> {
        let mut rows = self.by_line.unwrap_or_else(Sorter::new).finish()?;
        let mut out = csv::Writer::from_writer(out);
        // A script may count the columns, so the later ones are there only when they are needed.
        let more = if self.is_wide { MORE_COLUMNS.len() } else { 0 };
        out.write_record(HEADER.split(',').chain(MORE_COLUMNS.into_iter().take(more)))?;
        while let Some((_, (reason, row))) = rows.next()? {
            let more = more_cells(&row).into_iter().take(more);
            let Row { line, address, url, created_at, expires_at, status, .. } = row;
            let clicks = if row.clicks.is_empty() { row.all_visits } else { row.clicks };
            let (line, code) =
                (line.to_string(), if address.is_root { "/".to_owned() } else { address.code });
            let cells = [line, reason, code, url, created_at, clicks, expires_at, status];
            for cell in cells.into_iter().chain(more) {
                // The mark is harmless in a terminal, and the row stays rejected until someone looks.
                let printable = cell.replace(char::is_control, "\u{fffd}");
                out.write_field(formula::guard(&printable).as_bytes())?;
            }
            out.write_record(None::<&[u8]>)?;
        }
        out.flush()?;
        Ok(self.report)
    }
}

pub(crate) fn open(path: PathBuf, input: &Metadata) -> Result<RejectsFile> {
    let file = open_if_ours(&path, input).map_err(|cause| unusable(&path, cause))?;
    Ok(RejectsFile(path, file))
}

fn open_if_ours(path: &Path, input: &Metadata) -> io::Result<File> {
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

fn more_cells(row: &Row) -> [String; MORE_COLUMNS.len()] {
    [
        row.title.replace(char::is_control, " "),
        Tag::join_list(&row.tags),
        row.starts_at.clone(),
        row.max_clicks.clone(),
        row.fallback_url.clone(),
        if row.forward_query { "true" } else { "" }.to_owned(),
        row.routes.clone(),
        row.address.host.clone(),
    ]
}

fn unusable(path: &Path, cause: impl ToString) -> Error {
    Error::Rejects { path: path.to_owned(), cause: cause.to_string() }
}
