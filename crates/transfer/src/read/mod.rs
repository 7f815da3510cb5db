//! Recognising a file and reading its rows, however it was saved. Nothing here needs a database.

mod cells;
mod columns;
mod count;
mod json;
mod lines;
mod list;
mod table;
mod text;
mod time;

use std::io::{Read, Seek};

use serde::{Deserialize, Serialize};
use shorthop_domain::trim_pasted;

pub(crate) use self::count::read_count;
pub(crate) use self::lines::Lines;
pub(crate) use self::text::decode;
pub use self::time::DateOrder;
pub(crate) use self::time::{TimeError, read_time};
use crate::archive;
use crate::error::{Error, Result};

/// How many lines with something on them are searched for a header.
const HEAD_LINES: usize = 50;

/// The cells of a row that matter, trimmed and otherwise as they stand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) line: u64,
    pub(crate) code: String,
    pub(crate) second_code: String,
    /// The host of its old short link, if the file gives one.
    pub(crate) old_host: String,
    pub(crate) url: String,
    pub(crate) created_at: String,
    pub(crate) clicks: String,
    pub(crate) expires_at: String,
    /// The file's own word, or one of those below. A row in the rejects file keeps it, and so
    /// cannot be published by merely importing that file.
    pub(crate) status: String,
}

impl Row {
    pub(crate) const BANNED: &str = "banned";
    pub(crate) const PROTECTED: &str = "password-protected";
    pub(crate) const MISALIGNED: &str = "misaligned";
    pub(crate) const CUT_SHORT: &str = "cut short";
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
}

type EachRow<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

pub(crate) fn recognise(file: &mut (impl Read + Seek)) -> Result<Kind> {
    // A file of JSON may be one endless line, so it is told by its first bytes.
    let mut start = Vec::new();
    decode(&mut *file)?.take(4096).read_to_end(&mut start).map_err(Error::Read)?;
    let start = String::from_utf8_lossy(&start);
    let start = trim_pasted(&start);
    if archive::is_header(start.split(['\r', '\n']).next().unwrap_or(start))? {
        return Ok(Kind::Archive);
    }
    if json::starts(start) {
        return Ok(Kind::Rows(Layout::Json));
    }
    let (mut lines, mut head) = (Lines::new(decode(file)?), Vec::new());
    while head.len() < HEAD_LINES
        && let Some((number, line)) = lines.next_filled()?
    {
        head.push((number, line.to_owned()));
    }
    Ok(Kind::Rows(match table::Table::find(&head) {
        _ if head.is_empty() => return Err(Error::Empty),
        Some(table) => match table.list_after() {
            Some(line) => Layout::List(list::List::after(line, &head).ok_or(Error::NoUrls)?),
            None => Layout::Table(table),
        },
        None => Layout::List(list::List::find(&head).ok_or(Error::NoUrls)?),
    }))
}

impl Layout {
    /// Gives `each` every row, and says in words how the file was understood.
    pub(crate) fn read(&self, file: impl Read + Seek, each: EachRow<'_>) -> Result<String> {
        let text = decode(file)?;
        match self {
            Self::Json => json::read(text, each),
            Self::Table(table) => table.read(Lines::new(text), each),
            Self::List(list) => list.read(Lines::new(text), each),
        }
    }
}

/// Whether a cell holds nothing, or one of the usual ways of saying so.
fn is_blank(cell: &str) -> bool {
    ["", "-", "–", "—", "n/a", "null", "none", "never", "\\n"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
}
