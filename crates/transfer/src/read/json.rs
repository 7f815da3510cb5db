//! The JSON of other shorteners' APIs: an array of links, or pages that wrap one, as a stream.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, Cursor, Read};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use shorthop_domain::text;

use super::columns::Columns;
use super::columns::shortened;
use super::{Reader, Row, read_count, sources};
use crate::error::{Error, Result};
use crate::lines::MAX_ROW_BYTES;

/// The keys under which a page keeps its links.
const WRAPPERS: [&str; 6] = ["data", "links", "urls", "shortUrls", "items", "results"];

/// Those under which it says how many there are in all pages together.
const TOTALS: [&str; 4] =
    ["total", "pagination.totalItems", "pagination.total", "stats.total_links"];

/// Whether a file that starts with `text` is meant to be JSON, even with a comment or fence on top.
pub(super) fn starts(text: &str) -> bool {
    let lines = text.lines().skip_while(|line| line.starts_with("// ") || line.starts_with("```"));
    let mut marks = lines.flat_map(str::chars).filter(|c| !c.is_whitespace());
    matches!((marks.next(), marks.next()), (Some('[' | '{'), Some('{' | '"' | ']' | '}')))
}

pub(super) fn read(text: impl BufRead, reader: &mut Reader<'_>) -> Result<String> {
    let position = Position { line: Cell::new(1), row_bytes: Cell::new(0) };
    let text = Tracked { text, piece: Cursor::default(), position: &position };
    let mut parser = serde_json::Deserializer::from_reader(text);
    let (keys, columns, widest, failure) = Default::default();
    let mut rows = Rows { reader, position: &position, keys, columns, widest, failure };
    // Pages of an API, and JSON Lines, are several documents in a row.
    while parser.end().is_err() {
        if let Err(error) = (Walk { rows: &mut rows, depth: Depth::Top }).deserialize(&mut parser) {
            return Err(rows.failure.unwrap_or_else(|| Error::json(position.line.get(), &error)));
        }
    }
    match (rows.widest, rows.reader.choices.not_found()) {
        (Some((_, columns)), _) => Ok(format!("JSON: {columns}")),
        (None, Some(error)) => Err(error),
        (None, None) => Ok("JSON".to_owned()),
    }
}

struct Position {
    line: Cell<u64>,
    /// Read since the last row.
    row_bytes: Cell<usize>,
}

/// The parser reads byte by byte, so what it has read is where it is.
struct Tracked<'a, R> {
    text: R,
    /// The text up to the next quote, which no character straddles.
    piece: Cursor<Vec<u8>>,
    position: &'a Position,
}

impl<R: BufRead> Read for Tracked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { text, piece, position } = self;
        if piece.fill_buf()?.is_empty() {
            let mut bytes = std::mem::take(piece).into_inner();
            bytes.clear();
            text.take(MAX_ROW_BYTES as u64 + 1).read_until(b'"', &mut bytes)?;
            let text =
                String::from_utf8(bytes).unwrap_or_else(|it| text::decode(it.as_bytes()).into());
            *piece = Cursor::new(text.into());
        }
        let read = piece.read(buffer)?;
        let breaks = buffer[..read].iter().filter(|&&byte| byte == b'\n').count();
        position.line.update(|line| line + breaks as u64);
        position.row_bytes.update(|bytes| bytes + read);
        if position.row_bytes.get() > MAX_ROW_BYTES {
            return Err(io::Error::other("one link takes more than 1 MiB"));
        }
        Ok(read)
    }
}

struct Rows<'a, 'r> {
    reader: &'a mut Reader<'r>,
    position: &'a Position,
    /// The keys of the last object, and what they mean.
    keys: Vec<String>,
    columns: Option<Columns>,
    /// The most fields that were understood in any object, and those in words.
    widest: Option<(usize, String)>,
    /// Our own error, which cannot travel through the parser.
    failure: Option<Error>,
}

impl Rows<'_, '_> {
    fn emit<E: de::Error>(&mut self, row: Result<Row>) -> Result<(), E> {
        let given = row.and_then(|row| self.reader.give(row));
        given.map_err(|error| E::custom(self.failure.insert(error)))
    }

    /// `None` if the object has no destination.
    fn row(&mut self, line: u64, keys: Vec<String>, cells: &[String]) -> Option<Result<Row>> {
        if keys != self.keys {
            (self.columns, self.keys) = (Columns::named(&keys, self.reader.choices), keys);
            let (columns, most) = (self.columns.as_ref()?, self.widest.as_ref().map(|it| it.0));
            if most < Some(columns.counts().1) {
                self.widest = Some((columns.counts().1, columns.to_string()));
            }
        }
        Some(Row::read(line, cells, None, self.columns.as_ref()?, self.reader))
    }

    /// Whether an object with these keys is a link, whichever of a page's keys it has too.
    fn is_link(&self, keys: &[String]) -> bool {
        Columns::named(keys, self.reader.choices).is_some_and(|columns| columns.has_codes())
    }

    fn note_page(&mut self, keys: &[String], cells: &[String]) {
        let findings = &mut self.reader.findings;
        for (key, cell) in keys.iter().zip(cells) {
            match key.as_str() {
                "pagination.next" => findings.has_next_page = !cell.is_empty(),
                "list_complete" => findings.has_next_page = cell == "false",
                key if TOTALS.contains(&key) => {
                    findings.stated_total =
                        findings.stated_total.max(read_count(cell).unwrap_or(0));
                }
                _ => {}
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// Not yet within a list, so an object may be a page.
    Top,
    List,
    /// Within one of the tables that phpMyAdmin exports, which may not be that of the links.
    Table,
}

/// Visits one value, and emits the links in it.
struct Walk<'w, 'a, 'r> {
    rows: &'w mut Rows<'a, 'r>,
    depth: Depth,
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        let position = self.rows.position;
        parser.deserialize_any(self).inspect(|()| position.row_bytes.set(0))
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a link or a list of links")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: de::Error>(self, url: &str) -> Result<(), E> {
        let line = self.rows.position.line.get();
        self.rows.emit(Ok(Row { line, url: url.to_owned(), ..Row::default() }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let depth = if self.depth == Depth::Top { Depth::List } else { self.depth };
        while items.next_element_seed(Walk { rows: self.rows, depth })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let Self { rows, depth } = self;
        let line = rows.position.line.get();
        let (mut keys, mut cells) = (Vec::<String>::new(), Vec::<String>::new());
        let (mut is_page, rows_before) = (false, rows.reader.findings.rows);
        while let Some(key) = fields.next_key::<String>()? {
            let inner = match key.as_str() {
                "data" if phpmyadmin_type(&keys, &cells) == Some("table") => Some(Depth::Table),
                key if depth == Depth::Top && WRAPPERS.contains(&key) => {
                    (!rows.is_link(&keys)).then_some(Depth::Top)
                }
                // YOURLS numbers its links.
                key if depth == Depth::Top && is_numbered(key) => Some(Depth::List),
                _ => None,
            };
            if let Some(depth) = inner {
                is_page = true;
                fields.next_value_seed(Walk { rows, depth })?;
                // A page's own fields must not pile up between its links.
                if rows.reader.findings.rows > rows_before || keys.len() > 100 {
                    rows.note_page(&std::mem::take(&mut keys), &std::mem::take(&mut cells));
                }
                continue;
            }
            match fields.next_value()? {
                Value::Object(inner) if !sources::is_known(&key) => {
                    // Cut, since it is repeated for each field.
                    let outer = shortened(&key);
                    keys.extend(inner.keys().map(|name| format!("{outer}.{name}")));
                    cells.extend(inner.into_values().map(cell));
                }
                value => {
                    keys.push(key);
                    cells.push(cell(value));
                }
            }
        }
        if is_page && !rows.is_link(&keys) {
            rows.note_page(&keys, &cells);
            return Ok(());
        }
        let is_no_link = depth == Depth::Table || phpmyadmin_type(&keys, &cells).is_some();
        let row = match rows.row(line, keys, &cells) {
            Some(row) => row,
            None if is_no_link => return Ok(()),
            None if depth == Depth::Top => {
                Err(rows.reader.choices.not_found().unwrap_or_else(|| {
                    Error::malformed(line, "this JSON has neither a URL nor links")
                }))
            }
            None => Ok(Row { line, ..Row::default() }),
        };
        rows.emit(row)
    }
}

fn phpmyadmin_type<'a>(keys: &[String], cells: &'a [String]) -> Option<&'a str> {
    let kind = cells.first().filter(|_| keys[0] == "type")?.as_str();
    ["header", "database", "table"].contains(&kind).then_some(kind)
}

fn is_numbered(key: &str) -> bool {
    key.strip_prefix("link_").is_some_and(|number| number.parse::<u64>().is_ok())
}

/// A list or an object stays JSON, unless it is empty.
fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(items) if items.is_empty() => String::new(),
        Value::Object(fields) if fields.is_empty() => String::new(),
        other => other.to_string(),
    }
}
