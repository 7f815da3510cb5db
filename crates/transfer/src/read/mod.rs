//! Recognising a file and reading its rows, however it was saved. Nothing here needs a database.

mod address;
mod cells;
mod columns;
mod count;
mod findings;
mod json;
mod list;
mod restriction;
mod row;
mod sources;
pub(crate) mod status;
mod table;
mod targets;
mod time;
mod workbook;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;
use shorthop_domain::{text, trim_pasted};

pub(crate) use self::address::Address;
pub(crate) use self::count::read_count;
pub(crate) use self::findings::{Counts, Findings};
pub(crate) use self::row::Row;
pub use self::time::DateOrder;
pub(crate) use self::time::{TimeError, read_time};
use crate::archive;
use crate::error::{Error, Result};
use crate::lines::Lines;

/// How many lines with something on them are searched for a header.
const HEAD_LINES: usize = 50;

const NOT_TEXT: [(&[u8], &str); 5] = [
    (b"\xd0\xcf\x11\xe0", "an old or encrypted workbook; save the sheet as CSV or as .xlsx"),
    (b"\x1f\x8b", "compressed with gzip; unpack it first"),
    (b"SQLite format 3\0", "an SQLite database; import what `shorthop export` makes of it"),
    (b"\xff\xfe\0\0", "in UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32; save it as UTF-8"),
];

const SQL_STARTS: [&str; 3] = ["INSERT INTO ", "CREATE TABLE ", "DROP TABLE "];

/// What whoever imports a file has said of its columns. Each is a name, or a number from 1.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    pub(crate) code: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) ignored: Vec<String>,
}

/// One reading of a file of rows.
pub(crate) struct Reader<'a> {
    pub(crate) choices: &'a Choices,
    pub(crate) now: Timestamp,
    pub(crate) findings: Findings,
    pub(crate) each: &'a mut dyn FnMut(Row) -> Result<()>,
}

/// What a file is.
pub(crate) enum Kind {
    Archive,
    Rows(Layout),
}

/// How a file of rows is laid out.
pub(crate) enum Layout {
    Json,
    Table(table::Table),
    List(list::List),
    /// One sheet of a workbook, as CSV.
    Sheet {
        name: String,
        csv: File,
        layout: Box<Layout>,
        others: Vec<String>,
    },
}

/// The first lines that are not empty, each with its number.
type Head = [(u64, String)];

pub(crate) fn recognise(file: &mut (impl Read + Seek), choices: &Choices) -> Result<Kind> {
    let magic = first_bytes(file)?;
    if let Some((_, what)) = NOT_TEXT.iter().find(|(known, _)| magic.starts_with(known)) {
        return Err(Error::NotText(what));
    }
    if magic.starts_with(b"PK\x03\x04") {
        return workbook::first_table(file, choices).map(Kind::Rows);
    }
    // A file of JSON may be one endless line, so it is told by its first bytes.
    let mut start = Vec::new();
    open(&mut *file)?.take(4096).read_to_end(&mut start).map_err(Error::Read)?;
    let start = text::decode(&start);
    let start = trim_pasted(&start);
    if archive::is_header(start.split(['\r', '\n']).next().unwrap_or(start))? {
        return Ok(Kind::Archive);
    }
    Ok(Kind::Rows(if json::starts(start) { Layout::Json } else { table_or_list(file, choices)? }))
}

fn table_or_list(file: impl Read + Seek, choices: &Choices) -> Result<Layout> {
    let (mut lines, mut head) = (Lines::new(open(file)?), Vec::new());
    while head.len() < HEAD_LINES
        && let Some((number, line)) = lines.next_filled()?
    {
        if SQL_STARTS.iter().any(|start| line.starts_with(start)) {
            return Err(Error::Sql);
        }
        head.push((number, line.to_owned()));
    }
    match table::Table::find(&head, choices) {
        _ if head.is_empty() => Err(Error::Empty),
        Some(table) => match table.single_column() {
            Some((line, name)) => list::List::under(line, name, &head).map(Layout::List),
            None => Some(Layout::Table(table)),
        }
        .ok_or(Error::NoUrls),
        None if let Some(error) = choices.not_found() => Err(error),
        None => list::List::find(&head).map(Layout::List).ok_or(Error::NoUrls),
    }
}

/// `file` from its start, without a byte-order mark, and in UTF-8 if it was in UTF-16.
pub(crate) fn open(mut file: impl Read + Seek) -> Result<impl BufRead> {
    let (utf16, mut decoder) =
        (text::utf16(&first_bytes(&mut file)?), DecodeReaderBytesBuilder::new());
    decoder.encoding(utf16).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(BufReader::with_capacity(64 << 10, decoder.build(file)))
}

/// Leaves `file` at its start.
fn first_bytes(file: &mut (impl Read + Seek)) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let read = file.rewind().and_then(|()| file.take(16).read_to_end(&mut start));
    read.and_then(|_| file.rewind()).map_err(Error::Read)?;
    Ok(start)
}

impl Layout {
    /// Gives `reader` every row, and says in words how the file was understood.
    pub(crate) fn read(&self, file: impl Read + Seek, reader: &mut Reader<'_>) -> Result<String> {
        match self {
            Self::Json => json::read(open(file)?, reader),
            Self::Table(table) => table.read(Lines::new(open(file)?), reader),
            Self::List(list) => list.read(Lines::new(open(file)?), reader),
            Self::Sheet { name, csv, layout, others } => {
                reader.findings.other_sheets.clone_from(others);
                Ok(format!("the sheet {name:?} as {}", layout.read(csv, reader)?))
            }
        }
    }
}

impl Reader<'_> {
    fn give(&mut self, row: Row) -> Result<()> {
        self.findings.rows += 1;
        (self.each)(row)
    }
}

impl Choices {
    /// The error for a file that has no such columns, if any was named.
    fn not_found(&self) -> Option<Error> {
        let named = Vec::from_iter(self.url.iter().chain(&self.code).cloned());
        (!named.is_empty()).then_some(Error::NoSuchColumn(named))
    }
}

/// Whether a cell holds nothing, or one of the usual ways of saying so.
fn is_blank(cell: &str) -> bool {
    is_among(cell, &["", "-", "–", "—", "n/a", "null", "none", "never", "\\n"])
}

fn is_yes(cell: &str) -> bool {
    is_among(cell, &["true", "t", "yes", "y", "on", "1"])
}

fn is_no(cell: &str) -> bool {
    is_among(cell, &["false", "f", "no", "0", "0.0"])
}

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}
