//! The export as CSV.

use std::io::{self, Write};

use jiff::Timestamp;
use shorthop_domain::{BaseUrl, Link, Tag, formula};
use shorthop_storage::dump::{Contents, Record};

const HEADER: [&str; 8] =
    ["code", "short_url", "url", "created_at", "clicks", "state", "title", "tags"];

pub(super) struct Spreadsheet {
    pub(super) short_base: BaseUrl,
    pub(super) now: Timestamp,
    pub(super) contents: Contents,
}

impl Spreadsheet {
    pub(super) fn write(
        &self,
        out: impl Write,
        records: impl Iterator<Item = Record>,
    ) -> io::Result<()> {
        let (mut out, mut records) = (csv::Writer::from_writer(out), records.peekable());
        // A script may count the columns, so a database without labels keeps the first six alone.
        let width = if self.contents.has_labels { HEADER.len() } else { 6 };
        write_row(&mut out, &HEADER[..width])?;
        while let Some(record) = records.next() {
            let Record::Link(link) = record else { continue };
            let held = matches!(records.peek(), Some(Record::Hold(_)));
            let state =
                Link { url: &link.url, held, clicks: link.clicks, options: &link.all_options() }
                    .state(self.now)
                    .as_str();
            let short_url = link.full_code().short_url(&self.short_base);
            let (created_at, clicks) = (link.created_at.to_string(), link.clicks.to_string());
            // The file may be printed to a terminal.
            let title = link.labels.title.unwrap_or_default().replace(char::is_control, " ");
            let tags = Tag::join_list(&link.labels.tags);
            let row =
                [&link.code, &short_url, &link.url, &created_at, &clicks, state, &title, &tags];
            write_row(&mut out, &row[..width])?;
        }
        out.flush()
    }
}

fn write_row(out: &mut csv::Writer<impl Write>, cells: &[&str]) -> io::Result<()> {
    let cells = Vec::from_iter(cells.iter().map(|cell| formula::guard(cell)));
    // The caller tells a closed pipe by the error's kind, which a plain conversion would lose.
    out.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(|error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    })
}
