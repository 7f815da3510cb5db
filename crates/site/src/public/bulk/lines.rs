//! Reading a pasted list, which may be a spreadsheet's column.

use shorthop_domain::trim_pasted;

/// The lines that are not blank, each with its number from 1. A cell that a spreadsheet put in
/// quotes is one line, whatever it holds, so the numbers are those of the column's rows.
pub(super) fn numbered(mut text: &str) -> Vec<(usize, String)> {
    let mut lines = Vec::new();
    for number in 1.. {
        let (line, rest) = quoted(text).unwrap_or_else(|| {
            let (line, rest) = text.split_at(text.find(['\n', '\r']).unwrap_or(text.len()));
            (line.to_owned(), rest)
        });
        lines.extend(
            Some(trim_pasted(&line)).filter(|it| !it.is_empty()).map(|it| (number, it.to_owned())),
        );
        let Some(rest) = rest.get(1..) else { break };
        text = rest;
    }
    lines
}

/// The quoted cell that `text` begins with, and what follows from its line's end.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut cell, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (piece, after) = rest.split_once('"')?;
        cell += piece;
        match after.strip_prefix('"') {
            Some(more) => (cell, rest) = (cell + "\"", more),
            None => {
                return (after.is_empty() || after.starts_with(['\n', '\r']))
                    .then_some((cell, after));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    #[test]
    fn each_cell_of_a_copied_column_keeps_its_row() {
        let config =
            Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
        let checked = TestRunner::new(config).run(&vec("[aé \"\n]{0,5}", 0..8), |cells| {
            let copied = cells.iter().map(|cell| match cell.contains(['"', '\n']) {
                true => format!("\"{}\"\n", cell.replace('"', "\"\"")),
                false => format!("{cell}\n"),
            });
            let rows = (1..).zip(cells.iter().map(|cell| trim_pasted(cell).to_owned()));
            let rows = Vec::from_iter(rows.filter(|(_, cell)| !cell.is_empty()));
            proptest::prop_assert_eq!(numbered(&String::from_iter(copied)), rows);
            Ok(())
        });
        checked.unwrap();
    }

    #[test]
    fn a_stray_quote_swallows_no_line() {
        let lines = numbered("\"a.example\nb.example/?\"x\"y\rc.example");
        assert_eq!(Vec::from_iter(lines.iter().map(|(number, _)| *number)), [1, 2, 3]);
    }
}
