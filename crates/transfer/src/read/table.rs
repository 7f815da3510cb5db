//! CSV with a header, which may stand below a title.

use std::cmp::Reverse;
use std::io::BufRead;

use shorthop_domain::trim_pasted;

use super::columns::Columns;
use super::{EachRow, Lines, Row, cells};
use crate::error::Result;

pub(super) const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

pub(crate) struct Table {
    header_line: u64,
    separator: char,
    columns: Box<Columns>,
}

impl Table {
    /// Takes for the header the line, and the separator, that give the most known columns.
    pub(super) fn find(head: &[(u64, String)]) -> Option<Self> {
        let is_data = |line: &str| line.contains("://");
        let mut tables = Vec::new();
        for (index, (header_line, line)) in head.iter().enumerate().filter(|it| !is_data(&it.1.1)) {
            for separator in SEPARATORS {
                let names = cells::of_line(line, separator);
                let Some(columns) = Columns::named(&names) else { continue };
                // One word such as "link" proves little in a URL, or below what could be rows.
                let doubtful = names[columns.url].contains(['.', '/'])
                    || head[..index].iter().any(|(_, line)| is_data(line));
                if columns.counts().1 > 1 || !doubtful {
                    tables.push(Self {
                        header_line: *header_line,
                        separator,
                        columns: columns.into(),
                    });
                }
            }
        }
        tables.into_iter().min_by_key(|table| {
            let (all, known) = table.columns.counts();
            Reverse((known, all))
        })
    }

    /// The header's line, if it names a single column, in which a comma is part of the URL.
    pub(super) fn list_after(&self) -> Option<u64> {
        (self.columns.counts().0 == 1).then_some(self.header_line)
    }

    pub(super) fn read(&self, mut lines: Lines<impl BufRead>, each: EachRow<'_>) -> Result<String> {
        while lines.next_filled()?.is_some_and(|(line, _)| line < self.header_line) {}
        let (named, _) = self.columns.counts();
        let (mut cells, mut width) = (Vec::new(), None);
        while let Some(line) = cells::read_row(&mut lines, self.separator, &mut cells)? {
            let Some(last) = cells.iter().rposition(|cell| !trim_pasted(cell).is_empty()) else {
                continue;
            };
            // Files that were joined repeat their header.
            if self.columns.is_header(&cells) {
                continue;
            }
            // Some programs end each row with a separator, but not the header.
            let width = *width.get_or_insert(if last < named { cells.len() } else { named });
            // An unquoted separator has split a cell, which may be the URL.
            let misaligned = last >= named || cells.len() > width.max(named);
            if misaligned && self.columns.url + 1 == named {
                let url = cells.split_off(self.columns.url).join(&self.separator.to_string());
                cells.push(url);
            }
            let mut row = self.columns.row(line, &cells)?;
            if misaligned {
                row.status = Row::MISALIGNED.to_owned();
            } else if lines.is_unended() && cells.len() < width.min(named) {
                row.status = Row::CUT_SHORT.to_owned();
            }
            each(row)?;
        }
        Ok(format!("a table with its header on line {}: {}", self.header_line, self.columns))
    }
}
