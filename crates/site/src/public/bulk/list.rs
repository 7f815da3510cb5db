//! What became of each line of a list, in forms that line up with what was pasted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shorthop_domain::formula;
use shorthop_service::Refusal;
use shorthop_service::views::Shortened;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct List {
    /// In the order of their lines. A blank line has none.
    pub(super) rows: Vec<Row>,
    /// As it was chosen. Corrected lines go to the same.
    pub(super) domain: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    pub(super) line: usize,
    pub(super) typed: String,
    /// Both are empty if the line was refused.
    pub(super) code: String,
    pub(super) short_url: String,
    /// Empty unless the line was refused.
    pub(super) error: String,
}

impl List {
    pub(super) fn set(&mut self, line: usize, typed: String, result: Result<Shortened, Refusal>) {
        let (code, short_url, error) = match result {
            Ok(made) => (made.link.code, made.link.short_url, String::new()),
            Err(refusal) => (String::new(), String::new(), refusal.message().to_owned()),
        };
        let row = Row { line, typed, code, short_url, error };
        match self.rows.binary_search_by_key(&line, |row| row.line) {
            Ok(at) => self.rows[at] = row,
            Err(at) => self.rows.insert(at, row),
        }
    }

    pub(super) fn refused(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.error.is_empty())
    }

    /// The short links alone, with an empty line for each blank or refused one.
    pub(super) fn column(&self) -> String {
        Vec::from_iter(self.cells().map(|[_, short_url, _]| short_url)).join("\n")
    }

    /// Each URL and its short link, as a spreadsheet takes them from the clipboard.
    pub(super) fn pairs(&self) -> String {
        table(b'\t', self.cells().map(|[typed, short_url, _]| [typed, short_url]))
    }

    /// It begins with the mark by which a spreadsheet knows UTF-8.
    pub(super) fn csv(&self) -> String {
        let rows = [["url", "short_url", "error"]].into_iter().chain(self.cells());
        format!("\u{feff}{}", table(b',', rows))
    }

    /// What was typed, the short link and the error of every line up to the last that is not blank.
    fn cells(&self) -> impl Iterator<Item = [&str; 3]> {
        let rows = BTreeMap::from_iter(self.rows.iter().map(|row| (row.line, row)));
        (1..=self.rows.last().map_or(0, |row| row.line)).map(move |line| {
            rows.get(&line).map_or([""; 3], |row| [&*row.typed, &row.short_url, &row.error])
        })
    }
}

impl Row {
    /// The name of the input that corrects it.
    pub(super) fn field(&self) -> String {
        format!("line-{}", self.line)
    }
}

fn table<'a, const N: usize>(delimiter: u8, rows: impl Iterator<Item = [&'a str; N]>) -> String {
    let mut table = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    for row in rows {
        let cells = row.map(|cell| formula::guard(cell).into_owned());
        table.write_record(cells).expect("rows of one length can be written to memory");
    }
    String::from_utf8_lossy(&table.into_inner().unwrap_or_default()).into_owned()
}
