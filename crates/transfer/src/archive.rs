//! Shorthop's own export: JSON Lines, with a header, one [`Record`] a line, and a trailer.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use shorthop_domain::trim_pasted;
use shorthop_storage::dump::{Contents, Record};

use crate::error::{Error, Result};
use crate::lines::Lines;

const FORMAT: &str = "shorthop";
const NEWEST_VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Trailer {
    end: Counts,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Counts {
    links: u64,
    /// All lines between the header and the trailer.
    records: u64,
}

impl Trailer {
    fn count(&mut self, record: &Record) {
        self.end.links += u64::from(matches!(record, Record::Link(_)));
        self.end.records += 1;
    }
}

pub(crate) struct Writer<W> {
    out: W,
    trailer: Trailer,
}

impl<W: Write> Writer<W> {
    /// An older program ignores the fields that it does not know, and so must refuse a file that has
    /// any. One that has none keeps the version that it can read.
    pub(crate) fn start(mut out: W, contents: Contents) -> io::Result<Self> {
        let version = if contents.exceeds_format_1 { NEWEST_VERSION } else { 1 };
        write_line(&mut out, &Header { format: FORMAT.to_owned(), version })?;
        Ok(Self { out, trailer: Trailer::default() })
    }

    pub(crate) fn write(&mut self, record: &Record) -> io::Result<()> {
        self.trailer.count(record);
        write_line(&mut self.out, record)
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        write_line(&mut self.out, &self.trailer)?;
        self.out.flush()
    }
}

/// Whether `line` is the header of an export that this version can read.
pub(crate) fn is_header(line: &str) -> Result<bool> {
    match serde_json::from_str::<Header>(line).ok().filter(|header| header.format == FORMAT) {
        Some(Header { version, .. }) if version > NEWEST_VERSION => {
            Err(Error::NewerFormat(version))
        }
        header => Ok(header.is_some()),
    }
}

/// Gives `each` every record with its line and that line's length, and says how many are links.
pub(crate) fn read(
    text: impl BufRead,
    mut each: impl FnMut(u64, Record, usize) -> Result<()>,
) -> Result<u64> {
    let mut lines = Lines::new(text);
    let (mut seen, mut trailer, mut in_link) = (Trailer::default(), None, false);
    lines.next_filled()?;
    while let Some((number, line)) = lines.next_filled()? {
        let (line, length) = (trim_pasted(line), line.len());
        if trailer.is_some() {
            return Err(Error::malformed(number, "there is more after the end of the export"));
        }
        let record = match serde_json::from_str::<Record>(line) {
            Ok(record) => record,
            Err(error) => {
                trailer = serde_json::from_str::<Trailer>(line).ok();
                match trailer {
                    Some(_) => continue,
                    None if lines.next_filled()?.is_none() => break,
                    None => return Err(Error::json(number, &error)),
                }
            }
        };
        let orphan = (record.is_attached() && !in_link).then_some("this belongs to no link");
        if let Some(flaw) = record.flaw().or(orphan) {
            return Err(Error::malformed(number, flaw));
        }
        in_link = record.is_attached() || matches!(record, Record::Link(_));
        seen.count(&record);
        each(number, record, length)?;
    }
    let Counts { links, records } = seen.end;
    match trailer {
        Some(trailer) if trailer == seen => Ok(links),
        Some(Trailer { end }) => Err(Error::Truncated(format!(
            "it holds {links} links in {records} records, and its last line says {} in {}",
            end.links, end.records
        ))),
        None => Err(Error::Truncated(format!("it breaks off after link number {links}"))),
    }
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Ascii))?;
    out.write_all(b"\n")
}

/// Escapes all but printable ASCII. A shell that redirects in its own code page, as Windows
/// PowerShell does, then cannot damage a name or a report, and a terminal obeys none of it.
struct Ascii;

impl serde_json::ser::Formatter for Ascii {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(text.as_bytes());
        }
        text.encode_utf16().try_for_each(|unit| match unit {
            ..0x7f => out.write_all(&[unit as u8]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}
