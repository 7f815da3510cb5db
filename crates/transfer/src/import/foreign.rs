//! Writing another shortener's links.
//!
//! They come sorted by code. That finds collisions in bounded memory, and lets each transaction
//! touch one stretch of the index of codes, so that the cost of a link does not grow with the file.

use jiff::Timestamp;
use shorthop_domain::Destination;
use shorthop_storage::dump::{ForeignLink, Loader};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::entry::Entry;
use super::{BATCH_BYTES, BATCH_ROWS, Import, collisions, hand_over};
use crate::Problem;
use crate::error::{Error, Result, joined};
use crate::rejects::{Rejection, Tally};
use crate::sorter::Sorter;

struct Candidate {
    entry: Entry,
    link: ForeignLink,
    collides: bool,
}

impl Import {
    pub(super) async fn add(
        &self,
        entries: Sorter<Entry>,
        total: u64,
        tally: &mut Tally,
    ) -> Result<()> {
        let (sender, mut batches) = mpsc::channel(1);
        let (keep_first, now) = (self.keep_first, self.shortener.store().now());
        let reader = spawn_blocking(move || send_batches(entries, keep_first, now, &sender));
        let mut loader = Loader::new(self.shortener.store());
        let (mut done, mut last_new) = (0, None);
        while let Some(batch) = batches.recv().await {
            done += batch.len() as u64;
            let mut new = self.sift(batch, &mut loader, &mut last_new, tally).await?;
            // Lists go by id, so this makes them show the newest first.
            new.sort_unstable_by_key(|it| (it.link.created_at, it.entry.line));
            let (mut new, links): (Vec<_>, _) =
                new.into_iter().map(|it| (it.entry, it.link)).unzip();
            if !self.dry_run {
                let mut displaced = loader.add(links).await?;
                displaced.sort_unstable();
                for at in displaced.into_iter().rev() {
                    count_displaced(new.swap_remove(at), now, &mut loader, tally).await?;
                }
            }
            tally.report.imported += new.len() as u64;
            tally.report.with_random_code +=
                new.iter().filter(|it| it.code.is_none()).count() as u64;
            self.written(done, total);
        }
        joined(reader).await
    }

    /// Counts the candidates that are there already or cannot be kept, and gives the others.
    ///
    /// `last_new` is the key and URL of the latest of those, which may not be in the database yet.
    async fn sift(
        &self,
        batch: Vec<Candidate>,
        loader: &mut Loader,
        last_new: &mut Option<(String, String)>,
        tally: &mut Tally,
    ) -> Result<Vec<Candidate>> {
        let links: Vec<&ForeignLink> = batch.iter().map(|it| &it.link).collect();
        let destinations: Vec<&Destination> = links.iter().map(|it| &it.destination).collect();
        let (occupants, refused) =
            tokio::join!(loader.occupants(&links), self.shortener.unsafe_among(&destinations));
        let (occupants, refused) = (occupants?, refused.map_err(Error::Service)?);
        let mut new = Vec::with_capacity(batch.len());
        for ((candidate, stored), is_unsafe) in batch.into_iter().zip(occupants).zip(refused) {
            let key = candidate.entry.key();
            let earlier = last_new.as_ref().filter(|(last, _)| *last == key).map(|(_, url)| url);
            let rejection = match stored.as_ref().or(earlier) {
                Some(url) if *url == candidate.entry.url => {
                    tally.report.already_there += 1;
                    continue;
                }
                _ if candidate.collides => Rejection::new(
                    Problem::CaseCollision,
                    "Another row has this code in another letter case, and leads elsewhere. \
                     --keep-first keeps the first of them.",
                ),
                Some(_) => Rejection::code_taken(),
                None if is_unsafe => {
                    Rejection::new(Problem::UnsafeUrl, "The destination is listed or blocked.")
                }
                None => {
                    *last_new = Some((key, candidate.entry.url.clone()));
                    new.push(candidate);
                    continue;
                }
            };
            tally.reject(candidate.entry.into_row(), rejection)?;
        }
        Ok(new)
    }
}

/// A server, or another import, has taken the place of `entry` since it was looked at.
async fn count_displaced(
    entry: Entry,
    now: Timestamp,
    loader: &mut Loader,
    tally: &mut Tally,
) -> Result<()> {
    if loader.occupants(&[&link(&entry, now)?]).await? == [Some(entry.url.clone())] {
        tally.report.already_there += 1;
        return Ok(());
    }
    tally.reject(entry.into_row(), Rejection::code_taken())
}

fn link(entry: &Entry, now: Timestamp) -> Result<ForeignLink> {
    Ok(ForeignLink {
        code: entry.full_code(),
        destination: Destination::parse_stored(&entry.url)
            .map_err(|error| Error::malformed(entry.line, error.to_string()))?,
        created_at: entry.created_at.unwrap_or(now),
        expires_at: entry.expires_at,
        clicks: entry.clicks,
    })
}

fn send_batches(
    entries: Sorter<Entry>,
    keep_first: bool,
    now: Timestamp,
    sender: &mpsc::Sender<Vec<Candidate>>,
) -> Result<()> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    collisions::judge(entries.finish()?, keep_first, |entry, collides| {
        // A URL is held about three times over by the time that it is written.
        bytes += 3 * entry.url.len();
        batch.push(Candidate { link: link(&entry, now)?, entry, collides });
        if batch.len() == BATCH_ROWS || bytes >= BATCH_BYTES {
            bytes = 0;
            hand_over(sender, std::mem::take(&mut batch))?;
        }
        Ok(())
    })?;
    hand_over(sender, batch)
}
