//! The export as CSV.

use std::io::{self, Write};

use jiff::Timestamp;
use shorthop_domain::{BaseUrl, Link};
use shorthop_storage::dump::Record;

use crate::formula;

pub(super) struct Spreadsheet {
    pub(super) short_base: BaseUrl,
    pub(super) now: Timestamp,
}

impl Spreadsheet {
    pub(super) fn write(
        &self,
        out: impl Write,
        records: impl Iterator<Item = Record>,
    ) -> io::Result<()> {
        let (mut out, mut records) = (csv::Writer::from_writer(out), records.peekable());
        write_row(&mut out, ["code", "short_url", "url", "created_at", "clicks", "state"])?;
        while let Some(record) = records.next() {
            let Record::Link(link) = record else { continue };
            let held = matches!(records.peek(), Some(Record::Hold(_)));
            let state = Link { url: &link.url, held, options: &link.all_options() }
                .state(self.now)
                .as_str();
            let short_url = format!("{}/{}", self.short_base, link.code);
            let (created_at, clicks) = (link.created_at.to_string(), link.clicks.to_string());
            write_row(&mut out, [&link.code, &short_url, &link.url, &created_at, &clicks, state])?;
        }
        out.flush()
    }
}

fn write_row(out: &mut csv::Writer<impl Write>, cells: [&str; 6]) -> io::Result<()> {
    let cells = cells.map(formula::guard);
    // The caller tells a closed pipe by the error's kind, which a plain conversion would lose.
    out.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(|error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    })
}
