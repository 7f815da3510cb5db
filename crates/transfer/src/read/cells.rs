//! Splitting lines into cells.
//!
//! The `csv` crate is too forgiving for this: after a stray quote it takes the following rows for
//! one cell and says nothing. It also keeps the quotes of a cell that follows `, `.

use std::io::BufRead;

use crate::error::{Error, Result};
use crate::lines::{Lines, MAX_ROW_BYTES};

/// As a separator: any run of spaces and tabs, with no quotes, and a comment after `#`.
pub(super) const SPACES: char = ' ';

/// Reads the next row into `cells`, and gives the line on which it starts.
///
/// Some programs write quotes as they are. So a quote that is left open is taken as text if its
/// line and the next are each a row without it, which `is_row` says. If only a later line is one,
/// that is an error.
pub(super) fn read_row(
    lines: &mut Lines<impl BufRead>,
    separator: char,
    cells: &mut Vec<String>,
    is_row: impl Fn(&[String]) -> bool,
) -> Result<Option<u64>> {
    cells.clear();
    let Some((number, line)) = lines.next_filled()? else { return Ok(None) };
    let (mut end, mut bytes) = (split(line, separator, cells, false), line.len());
    let unquoted = |line: &str| Vec::from_iter(line.split(separator).map(str::to_owned));
    let mut alone = (end == End::InQuotes).then(|| unquoted(line)).filter(|cells| is_row(cells));
    let mut is_next = true;
    while end == End::InQuotes && bytes <= MAX_ROW_BYTES {
        let Some(line) = lines.next()? else { break };
        if let Some(alone) = alone.take_if(|_| is_row(&unquoted(line))) {
            if !is_next {
                break;
            }
            *cells = alone;
            lines.put_back();
            return Ok(Some(number));
        }
        (bytes, is_next) = (bytes + line.len() + 1, false);
        end = split(line, separator, cells, true);
    }
    if end != End::Complete || bytes > MAX_ROW_BYTES {
        return Err(Error::malformed(number, "a quote is opened here and not closed"));
    }
    Ok(Some(number))
}

/// The cells of one line, taken alone.
pub(super) fn of_line(line: &str, separator: char) -> Vec<String> {
    let mut cells = Vec::new();
    split(line, separator, &mut cells, false);
    cells
}

#[derive(PartialEq)]
enum End {
    Complete,
    InQuotes,
    /// A quote from an earlier line ends in the middle of a cell, so it was never meant as one.
    Stray,
}

/// Adds the cells of a line. If it is `resumed`, it starts inside the quotes of the last cell.
fn split(mut rest: &str, separator: char, cells: &mut Vec<String>, mut resumed: bool) -> End {
    if separator == SPACES {
        let words = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
        cells.extend(words.map(str::to_owned));
        return End::Complete;
    }
    loop {
        let start = rest;
        let mut cell = if resumed { cells.pop().unwrap_or_default() } else { String::new() };
        let quoted =
            if resumed { Some(rest) } else { rest.trim_start_matches(' ').strip_prefix('"') };
        if let Some(inside) = quoted {
            let Some(after) = unquote(inside, &mut cell) else {
                cells.push(cell + "\n");
                return End::InQuotes;
            };
            rest = after;
        }
        let (tail, next) = rest.split_once(separator).map_or((rest, None), |it| (it.0, Some(it.1)));
        if std::mem::take(&mut resumed) && !tail.trim().is_empty() {
            return End::Stray;
        }
        // As in `"Hi" there`, from a program that writes tabs and no quotes of its own.
        let as_written = &start[..start.len() - rest.len() + tail.len()];
        let is_text = separator == '\t' && !tail.trim().is_empty() && !as_written.contains('\t');
        cells.push(if is_text { as_written.to_owned() } else { cell + tail });
        let Some(next) = next else { return End::Complete };
        rest = next;
    }
}

/// Moves the text up to the closing quote into `cell`, and gives what follows that quote.
fn unquote<'a>(mut rest: &'a str, cell: &mut String) -> Option<&'a str> {
    while let Some((text, after)) = rest.split_once('"') {
        cell.push_str(text);
        let Some(after_doubled) = after.strip_prefix('"') else { return Some(after) };
        cell.push('"');
        rest = after_doubled;
    }
    cell.push_str(rest);
    None
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_a_csv_writer_writes_is_read_back(
            rows in vec(vec("[aé\",;\n ]{0,6}", 3), 0..6),
            separator in prop::sample::select(&b",;|"[..]),
        ) {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(vec![]);
            rows.iter().try_for_each(|row| writer.write_record(row))?;
            let bytes = writer.into_inner().unwrap();
            let (mut lines, mut cells, mut line) = (Lines::new(&bytes[..]), Vec::new(), 1);
            for row in rows {
                prop_assert_eq!(read_row(&mut lines, separator.into(), &mut cells, |_| false)?, Some(line));
                prop_assert_eq!(&cells, &row);
                line += 1 + row.concat().matches('\n').count() as u64;
            }
            prop_assert_eq!(read_row(&mut lines, separator.into(), &mut cells, |_| false)?, None);
        }
    }
}
