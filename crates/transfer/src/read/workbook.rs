//! `.xlsx` files. A sheet is turned into CSV, and then read like any other.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};

use calamine::{DataRef, Reader as _, Sheet, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::columns::shortened;
use super::{Choices, Layout, table_or_list};
use crate::error::{Error, Result};

/// For a workbook once unpacked, and again for its sheets as CSV. Its texts are all held in memory.
const MAX_BYTES: u64 = 50 << 20;
const MAX_SHEETS: usize = 20;

const UNREADABLE: Error = Error::NotText(
    "a ZIP archive, or a workbook that is damaged or not .xlsx; unpack it, or save the sheet as CSV",
);
const TOO_LARGE: Error =
    Error::TooLarge("a workbook has at most 50 MB when unpacked; save the sheet as CSV");

/// What a formula is read as if the workbook lacks its result. No field takes it for nothing.
const UNCOMPUTED: &str = "#UNCOMPUTED FORMULA";

/// The first visible sheet that has a table of links, or else the first that has a list.
pub(super) fn first_table(file: &mut (impl Read + Seek), choices: &Choices) -> Result<Layout> {
    check_size(&mut *file)?;
    let mut book = Xlsx::new(file).map_err(|_| UNREADABLE)?;
    let sheets = book.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
    let sheets = Vec::from_iter(sheets.take(MAX_SHEETS).cloned());
    let shown = |name: &String| shortened(name);
    let (mut left, mut best) = (MAX_BYTES, Err(Error::Empty));
    for Sheet { name, .. } in sheets.iter().filter(|it| it.visible == SheetVisible::Visible) {
        let csv = to_csv(&mut book, name, &mut left)?;
        let layout = table_or_list(&csv, choices);
        let is_table = matches!(layout, Ok(Layout::Table(_)));
        if is_table || matches!(best, Err(Error::Empty)) || (best.is_err() && layout.is_ok()) {
            let others = sheets.iter().filter(|it| it.name != *name).map(|it| shown(&it.name));
            let (name, others) = (shown(name), others.collect());
            best = layout.map(|layout| Layout::Sheet { name, csv, layout: layout.into(), others });
        }
        if is_table {
            break;
        }
    }
    best
}

/// The sizes that an archive states may be false.
fn check_size(file: impl Read + Seek) -> Result<()> {
    let (mut archive, mut left) = (ZipArchive::new(file).map_err(|_| UNREADABLE)?, MAX_BYTES);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|_| UNREADABLE)?;
        let is_styles = part.name_raw().to_ascii_lowercase().ends_with(b"styles.xml");
        let (mut part, mut styles) = (part.take(left + 1), Vec::new());
        let out: &mut dyn Write = if is_styles { &mut styles } else { &mut io::sink() };
        let bytes = io::copy(&mut part, out).map_err(|_| UNREADABLE)?;
        left = left.checked_sub(bytes.max(bytes_once_read(&styles))).ok_or(TOO_LARGE)?;
    }
    Ok(())
}

/// calamine gives each `<xf>` its own copy of the font's name and the number format, so a small
/// list of styles could fill the memory.
fn bytes_once_read(styles: &[u8]) -> u64 {
    let longest_between = |quote| {
        let mut pieces = styles.split(move |&byte| byte == quote);
        pieces.next_back();
        pieces.skip(1).map(<[u8]>::len).max().unwrap_or(0)
    };
    let most_styles = styles.iter().filter(|&&byte| byte == b'x').count();
    most_styles as u64 * longest_between(b'"').max(longest_between(b'\'')).max(200) as u64
}

/// Each row of the sheet starts on the line of its number, unless a cell has several.
fn to_csv(book: &mut Xlsx<impl Read + Seek>, sheet: &str, left: &mut u64) -> Result<File> {
    let file = tempfile::tempfile().map_err(Error::Temporary)?;
    let mut cells = book.worksheet_cells_reader(sheet).map_err(|_| UNREADABLE)?;
    let (mut out, mut at) = (BufWriter::new(&file), (0, 0));
    let mut write = |text: &str, times: u32| {
        *left = left.checked_sub(text.len() as u64 * u64::from(times)).ok_or(TOO_LARGE)?;
        (0..times).try_for_each(|_| out.write_all(text.as_bytes())).map_err(Error::Temporary)
    };
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(|_| UNREADABLE)? {
        let is_uncomputed = cell.formula.is_some() && cell.value == DataRef::Empty;
        let text = if is_uncomputed { UNCOMPUTED.to_owned() } else { text(&cell.value) };
        let (row, column) = cell.pos;
        if text.is_empty() {
            continue;
        }
        write("\n", row.checked_sub(at.0).ok_or(UNREADABLE)?)?;
        write(",", column.checked_sub(if row == at.0 { at.1 } else { 0 }).ok_or(UNREADABLE)?)?;
        match text.contains([',', ';', '|', '"', '\t', '\r', '\n']) {
            true => write(&format!("\"{}\"", text.replace('"', "\"\"")), 1)?,
            false => write(&text, 1)?,
        }
        at = (row, column);
    }
    write("\n", 1)?;
    out.into_inner().map_err(|error| Error::Temporary(error.into_error()))?;
    Ok(file)
}

fn text(value: &DataRef<'_>) -> String {
    match value {
        // The workbook knows whether it counts its days from 1900 or from 1904.
        DataRef::DateTime(time) if (1.0..3e6).contains(&time.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => calamine::Data::from(other.clone()).to_string(),
    }
}
