//! The JSON of other shorteners' APIs: an array of links, or pages that wrap one, as a stream.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::columns::Columns;
use super::lines::MAX_ROW_BYTES;
use super::{EachRow, Row};
use crate::error::{Error, Result};

/// The keys under which a page keeps its links.
const WRAPPERS: [&str; 6] = ["data", "links", "urls", "shortUrls", "items", "results"];

/// Whether a file that starts with `text` is meant to be JSON, even with a comment or fence on top.
pub(super) fn starts(text: &str) -> bool {
    let lines = text.lines().skip_while(|line| line.starts_with("// ") || line.starts_with("```"));
    let mut marks = lines.flat_map(str::chars).filter(|c| !c.is_whitespace());
    matches!((marks.next(), marks.next()), (Some('[' | '{'), Some('{' | '"' | ']' | '}')))
}

pub(super) fn read(text: impl BufRead, each: EachRow<'_>) -> Result<String> {
    let position = Position { line: Cell::new(1), row_bytes: Cell::new(0) };
    let mut parser =
        serde_json::Deserializer::from_reader(Tracked(BufReader::new(text), &position));
    let mut rows = Rows { each, position: &position, keys: vec![], columns: None, failure: None };
    // Pages of an API, and JSON Lines, are several documents in a row.
    while parser.end().is_err() {
        if let Err(error) = (Walk { rows: &mut rows, top: true }).deserialize(&mut parser) {
            return Err(rows.failure.unwrap_or_else(|| Error::json(position.line.get(), &error)));
        }
    }
    Ok(rows.columns.map_or("JSON".to_owned(), |columns| format!("JSON: {columns}")))
}

struct Position {
    line: Cell<u64>,
    /// Read since the last row.
    row_bytes: Cell<usize>,
}

/// The parser reads byte by byte, so what it has read is where it is.
struct Tracked<'a, R>(R, &'a Position);

impl<R: Read> Read for Tracked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(text, position) = self;
        let read = text.read(buffer)?;
        let breaks = buffer[..read].iter().filter(|&&byte| byte == b'\n').count();
        position.line.update(|line| line + breaks as u64);
        position.row_bytes.update(|bytes| bytes + read);
        if position.row_bytes.get() > MAX_ROW_BYTES {
            return Err(io::Error::other("one link takes more than 1 MiB"));
        }
        Ok(read)
    }
}

struct Rows<'a> {
    each: EachRow<'a>,
    position: &'a Position,
    /// The keys of the last object, and what they mean.
    keys: Vec<String>,
    columns: Option<Columns>,
    /// Our own error, which cannot travel through the parser.
    failure: Option<Error>,
}

impl Rows<'_> {
    fn emit<E: de::Error>(&mut self, row: Result<Row>) -> Result<(), E> {
        self.position.row_bytes.set(0);
        row.and_then(&mut *self.each).map_err(|error| E::custom(self.failure.insert(error)))
    }
}

/// Visits one value, and emits the links in it.
struct Walk<'a, 'r> {
    rows: &'a mut Rows<'r>,
    top: bool,
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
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
        while items.next_element_seed(Walk { rows: self.rows, top: false })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let Self { rows, top } = self;
        let line = rows.position.line.get();
        let (mut keys, mut cells, mut is_page) = (Vec::new(), Vec::new(), false);
        while let Some(key) = fields.next_key::<String>()? {
            if top && WRAPPERS.contains(&key.as_str()) {
                is_page = true;
                fields.next_value_seed(Walk { rows, top })?;
                continue;
            }
            let value: Value = fields.next_value()?;
            if let Value::Object(inner) = &value {
                // Cut, since it is repeated for each field.
                let outer: String = key.chars().take(40).collect();
                keys.extend(inner.keys().map(|name| format!("{outer}.{name}")));
                cells.extend(inner.values().cloned().map(cell));
            }
            // An object is a cell as a whole too, so that one under `password` still counts.
            keys.push(key);
            cells.push(cell(value));
        }
        if is_page {
            rows.position.row_bytes.set(0);
            return Ok(());
        }
        if keys != rows.keys {
            rows.columns = Columns::named(&keys);
            rows.keys = keys;
        }
        rows.emit(match &rows.columns {
            Some(columns) => columns.row(line, &cells),
            None if top => Err(Error::malformed(line, "this JSON has neither a URL nor links")),
            None => Ok(Row { line, ..Row::default() }),
        })
    }
}

/// A list of one value stands for that value, and an empty list for nothing.
fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(mut items) if items.len() <= 1 => items.pop().map(cell).unwrap_or_default(),
        other => other.to_string(),
    }
}
