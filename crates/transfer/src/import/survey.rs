//! The first pass over a file, which finds whatever is wrong with it before anything is written.

use std::collections::HashMap;
use std::io::{Read, Seek};
use std::sync::mpsc::sync_channel;
use std::thread;

use shorthop_domain::DomainName;
use shorthop_storage::dump::Record;

use super::entry::{Entry, Fate};
use super::reading::Reading;
use super::{Import, Purpose};
use crate::archive;
use crate::error::{Error, Result};
use crate::read::{self, Findings, Kind, Layout, Reader, Row};
use crate::rejection::Rejection;
use crate::rejects::Tally;
use crate::sorter::Sorter;

const CHUNK_ROWS: usize = 500;
const CHUNK_BYTES: usize = 256 << 10;

/// A file that has been read to its end without an error.
pub(super) enum Survey {
    Archive {
        links: u64,
    },
    Entries {
        by_code: Sorter<Entry>,
        links: u64,
        /// The branded domains' own pages.
        roots: Vec<Entry>,
    },
}

pub(super) fn survey(
    file: &mut (impl Read + Seek),
    reading: &Reading<'_>,
    tally: &mut Tally,
) -> Result<Survey> {
    let Kind::Rows(layout) = read::recognise(file, reading.choices)? else {
        "a Shorthop export".clone_into(&mut tally.report.layout);
        return survey_archive(file, reading);
    };
    let (mut by_code, mut roots) = (Sorter::new(), HashMap::<Option<DomainName>, Entry>::new());
    let (mut links, mut all) = (0, 0);
    let each = |row| {
        reading.entries(row, tally, |entry, tally| {
            all += 1;
            if reading.purpose == Purpose::Upload && all > Import::MOST_UPLOADED_LINKS {
                return Err(Error::TooLarge("an upload holds at most 100,000 links"));
            }
            match (&entry.fate, roots.get(&entry.domain)) {
                (Fate::Root, None) => drop(roots.insert(entry.domain.clone(), entry)),
                (Fate::Root, Some(first)) if first.url == entry.url => {
                    tally.report.already_there += 1
                }
                (Fate::Root, Some(_)) => tally.reject(entry.into_row(), Rejection::code_taken())?,
                (Fate::Link, _) => {
                    links += 1;
                    by_code.push(entry.sort_key().as_bytes(), &entry)?;
                }
                _ if entry.code.is_none() && reading.purpose != Purpose::Verifying => {}
                _ => by_code.push(entry.sort_key().as_bytes(), &entry)?,
            }
            Ok(())
        })
    };
    let (understood, findings) = read_beside(&layout, file, reading, each)?;
    if !findings.restrictions.named.is_empty() {
        return Err(Error::Restrictions(findings.restrictions.named));
    }
    (tally.report.layout, tally.report.findings) = (understood, findings);
    let mut roots = Vec::from_iter(roots.into_values());
    roots.sort_by_key(|root| root.line);
    Ok(Survey::Entries { by_code, links, roots })
}

/// Reads the rows on this thread while `each` takes them on another.
fn read_beside(
    layout: &Layout,
    file: impl Read + Seek,
    reading: &Reading<'_>,
    mut each: impl FnMut(Row) -> Result<()> + Send,
) -> Result<(String, Findings)> {
    let (sender, chunks) = sync_channel::<Vec<Row>>(2);
    thread::scope(|scope| {
        let taker = scope.spawn(move || chunks.into_iter().flatten().try_for_each(&mut each));
        let (mut chunk, mut bytes) = (Vec::new(), 0);
        let mut give = |row: Row| {
            bytes += row.bytes.max(row.url.len());
            chunk.push(row);
            if bytes >= CHUNK_BYTES || chunk.len() == CHUNK_ROWS {
                bytes = 0;
                sender.send(std::mem::take(&mut chunk)).map_err(|_| Error::Stopped)?;
            }
            Ok(())
        };
        let (choices, now, findings) = (reading.choices, reading.now, Findings::default());
        let mut reader = Reader { choices, now, findings, each: &mut give };
        let read = layout.read(file, &mut reader).map(|understood| (understood, reader.findings));
        // If the taker has gone, its own error says why. That is about an earlier line than any here.
        sender.send(chunk).ok();
        drop(sender);
        taker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(read)
    })
}

/// An export names its own accounts and domains, and brings keys and rules, so it is the operator's.
fn survey_archive(file: &mut (impl Read + Seek), reading: &Reading<'_>) -> Result<Survey> {
    let rights = reading.rights;
    if reading.purpose == Purpose::Upload || rights.account.is_some() || rights.domain.is_some() {
        return Err(Error::WholeExport);
    }
    let (mut by_code, mut last) = (Sorter::new(), None::<Entry>);
    let mut keep = |entry: Entry| by_code.push(entry.sort_key().as_bytes(), &entry);
    let links = archive::read(read::open(file)?, |line, record, _| match (record, &mut last) {
        _ if reading.purpose != Purpose::Verifying => Ok(()),
        (Record::Link(link), last) => last.replace(Entry::of(line, link)).map_or(Ok(()), &mut keep),
        (Record::Hold(_), Some(link)) => {
            link.fate = Fate::Closed;
            Ok(())
        }
        _ => Ok(()),
    })?;
    last.map_or(Ok(()), keep)?;
    Ok(match reading.purpose {
        Purpose::Verifying => Survey::Entries { by_code, links, roots: Vec::new() },
        _ => Survey::Archive { links },
    })
}
