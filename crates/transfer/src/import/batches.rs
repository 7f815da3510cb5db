//! Sorted entries in batches, each with what the database says of its links.

use std::collections::HashSet;

use jiff::Timestamp;
use shorthop_domain::Destination;
use shorthop_storage::AccountRecord;
use shorthop_storage::dump::{ImportedLink, Loader, Occupant, Place};
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::collisions::{self, Spelling};
use super::entry::Entry;
use super::{BATCH_BYTES, Import, Purpose, hand_over};
use crate::error::{Error, Result};
use crate::sorter::Sorter;

/// These take more memory than an export's records.
const COMMAND_BATCH_ROWS: usize = 15_000;
/// A server's other writes wait for each transaction.
const UPLOAD_BATCH_ROWS: usize = 2000;

pub(super) struct Candidate {
    pub(super) line: u64,
    pub(super) link: Box<ImportedLink>,
    pub(super) is_dated: bool,
    pub(super) old_host: Box<str>,
    pub(super) spelling: Spelling,
}

/// Candidates, and for each what is in its place and whether it is unsafe. They are looked up while
/// the batch before is written.
pub(super) struct Batch {
    pub(super) candidates: Vec<Candidate>,
    pub(super) places: Vec<Place>,
    pub(super) refused: Vec<bool>,
}

impl Import {
    pub(super) fn send_batches(
        &self,
        entries: Sorter<Entry>,
        owner: Option<&AccountRecord>,
        sender: &mpsc::Sender<Batch>,
    ) -> Result<()> {
        let rows =
            if self.purpose == Purpose::Upload { UPLOAD_BATCH_ROWS } else { COMMAND_BATCH_ROWS };
        let (mut batch, mut bytes, now) = (Vec::new(), 0, self.shortener.store().now());
        let send =
            |batch| hand_over(sender, Handle::current().block_on(self.look_up(batch, owner))?);
        collisions::classify(entries.finish()?, self.keep_first, |entry, spelling| {
            bytes += weight(&entry);
            batch.push(Candidate::new(entry, spelling, now)?);
            // The spellings of one code are sifted together, unless they double the batch.
            let times = if spelling == Spelling::Exact { 2 } else { 1 };
            if batch.len() >= times * rows || bytes >= times * BATCH_BYTES {
                bytes = 0;
                send(std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        send(batch)
    }

    async fn look_up(
        &self,
        candidates: Vec<Candidate>,
        owner: Option<&AccountRecord>,
    ) -> Result<Batch> {
        let mut loader = Loader::new(self.shortener.store());
        let (places, refused) =
            tokio::join!(loader.places(&candidates, owner), unsafe_among(self, &candidates));
        Ok(Batch { places: places?, refused: refused?, candidates })
    }
}

impl Candidate {
    fn new(entry: Entry, spelling: Spelling, now: Timestamp) -> Result<Self> {
        let (line, is_dated) = (entry.line, entry.created_at.is_some());
        let old_host = if entry.domain.is_none() { entry.old_host.as_str() } else { "" }.into();
        Ok(Self { line, link: entry.into_link(now)?.into(), is_dated, old_host, spelling })
    }

    /// The stored link that is in its way, unless it can stand beside that one by its exact spelling.
    pub(super) fn settle_in(
        &mut self,
        place: Place,
        yielding: &HashSet<String>,
    ) -> Option<Occupant> {
        let may_stand_beside = |link: &Occupant| {
            let code = self.link.code.as_ref();
            code.is_some_and(|code| link.code != code.as_str() && yielding.contains(&code.key()))
        };
        match place {
            Place::Free => {}
            Place::Taken(link) if !may_stand_beside(&link) => return Some(link),
            Place::Taken(_) | Place::FreeIfExact => self.spelling = Spelling::Exact,
        }
        None
    }
}

impl AsRef<ImportedLink> for Candidate {
    fn as_ref(&self) -> &ImportedLink {
        &self.link
    }
}

/// For each candidate, whether any of its URLs is refused.
async fn unsafe_among(import: &Import, batch: &[Candidate]) -> Result<Vec<bool>> {
    let further = batch.iter().enumerate().flat_map(|(at, it)| {
        it.link
            .options
            .urls()
            .filter_map(move |(_, url)| Some((at, Destination::parse_stored(url).ok()?)))
    });
    let further = Vec::from_iter(further);
    let pages = batch.iter().map(|it| &it.link.destination).chain(further.iter().map(|it| &it.1));
    let pages = Vec::from_iter(pages);
    let mut refused = import.shortener.unsafe_among(&pages).await.map_err(Error::Service)?;
    for ((at, _), is_refused) in further.iter().zip(refused.split_off(batch.len())) {
        refused[*at] |= is_refused;
    }
    Ok(refused)
}

/// About how much memory its texts take by the time that it is written.
fn weight(entry: &Entry) -> usize {
    let texts = entry.title.iter().chain(&entry.options).chain(&entry.tags).chain([&entry.url]);
    texts.map(|text| 3 * text.len()).sum()
}
