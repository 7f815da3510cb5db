//! Writing another shortener's links.
//!
//! They come sorted by code. That finds collisions in bounded memory, and lets each transaction
//! touch one stretch of the index of codes, so that the cost of a link does not grow with the file.

use std::collections::HashSet;

use shorthop_domain::Code;
use shorthop_service::ImportRights;
use shorthop_storage::dump::{ImportedLink, Loader, Occupant, Place};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::batches::{Batch, Candidate};
use super::collisions::Spelling;
use super::entry::Entry;
use super::{Import, Purpose};
use crate::Problem;
use crate::error::{Error, Result, joined};
use crate::rejection::Rejection;
use crate::rejects::Tally;
use crate::report::Sample;
use crate::sorter::Sorter;

/// An import that has begun to write.
struct Writing<'a> {
    import: &'a Import,
    rights: &'a ImportRights,
    tally: &'a mut Tally,
    loader: Loader,
    /// The latest new link, which may not be in the database yet.
    last_new: Option<Box<ImportedLink>>,
    /// How many more links the allowance lasts for.
    left: u64,
}

impl Import {
    pub(super) async fn add(
        &self,
        entries: Sorter<Entry>,
        total: u64,
        rights: &ImportRights,
        tally: &mut Tally,
    ) -> Result<()> {
        let (sender, mut batches) = mpsc::channel(1);
        let (this, store) = (self.clone(), self.shortener.store());
        let owner = rights.account.clone();
        let reader = spawn_blocking(move || this.send_batches(entries, owner.as_deref(), &sender));
        let allowance = rights.account.as_ref().zip(rights.quota);
        let left = allowance.map_or(u64::MAX, |(account, quota)| account.remaining(quota).into());
        let loader = Loader::new(store);
        let mut writing = Writing { import: self, rights, tally, loader, last_new: None, left };
        let mut done = 0;
        while let Some(batch) = batches.recv().await {
            done += batch.candidates.len() as u64;
            self.shortener.check_may_import(&self.caller).await.map_err(Error::Refused)?;
            let new = writing.sift(batch)?;
            writing.write(new).await?;
            self.written(done, total);
        }
        joined(reader).await
    }
}

impl Writing<'_> {
    /// Counts the candidates that are there already or cannot be kept, and gives the others.
    fn sift(&mut self, Batch { candidates, places, refused }: Batch) -> Result<Vec<Candidate>> {
        let yielding = self.yielding(&candidates, &places);
        let mut new = Vec::<Candidate>::with_capacity(candidates.len());
        for ((mut candidate, place), is_unsafe) in candidates.into_iter().zip(places).zip(refused) {
            let stored = candidate.settle_in(place, &yielding);
            let earlier = new.last().map(|it| &it.link).or(self.last_new.as_ref());
            let earlier = earlier.filter(|earlier| is_in_the_way(earlier, &candidate.link));
            let (has_other_options, has_other_labels) =
                earlier.map_or((false, false), |earlier| differences(earlier, &candidate.link));
            if has_other_labels && !has_other_options {
                self.tally
                    .report
                    .trimmed
                    .add("other labels than the row that it became one link with");
            }
            let rejection = match stored.or_else(|| earlier.map(|link| self.as_occupant(link))) {
                _ if has_other_options => Rejection::new(
                    Problem::CodeTaken,
                    "An earlier row has this code, with other options.",
                ),
                Some(link) if self.count_if_same(&link, &candidate.link) => continue,
                _ if candidate.spelling == Spelling::Colliding => self.collision(),
                Some(link) => taken(&link, &candidate.link),
                None if is_unsafe => {
                    Rejection::new(Problem::UnsafeUrl, "The destination is listed or blocked.")
                }
                None if self.left == 0 => over_allowance(),
                None => {
                    self.left -= 1;
                    new.push(candidate);
                    continue;
                }
            };
            self.reject(candidate, rejection)?;
        }
        self.last_new = new.last().map(|it| it.link.clone()).or(self.last_new.take());
        for Candidate { link, .. } in new.iter_mut().filter(|it| it.spelling == Spelling::Exact) {
            link.options.only_spelling = link.code.as_ref().map(ToString::to_string);
        }
        Ok(new)
    }

    async fn write(&mut self, mut new: Vec<Candidate>) -> Result<()> {
        // Lists go by id, so this makes them show the newest first.
        new.sort_unstable_by_key(|it| (it.link.created_at, it.line));
        if !self.import.dry_run {
            let owner = self.rights.account.as_deref();
            let mut left_out = self.loader.add_for(&new, owner, self.rights.quota).await?;
            for candidate in new.split_off(new.len() - left_out.withheld) {
                self.reject(candidate, over_allowance())?;
            }
            // A server, or another import, has taken their places since they were looked at.
            left_out.displaced.sort_unstable();
            for at in left_out.displaced.into_iter().rev() {
                let candidate = new.swap_remove(at);
                match self.loader.places(&[&candidate], owner).await?.pop() {
                    Some(Place::Taken(link)) if self.count_if_same(&link, &candidate.link) => {}
                    _ => self.reject(candidate, Rejection::code_taken())?,
                }
            }
        }
        let (report, base) = (&mut self.tally.report, self.import.shortener.short_base());
        report.imported += new.len() as u64;
        report.with_random_code += new.iter().filter(|it| it.link.code.is_none()).count() as u64;
        new.iter().for_each(|it| report.offer_sample(it.line, || Sample::of(&it.link, base)));
        Ok(())
    }

    /// The keys of the account's stored links that the file lists beside other spellings of their
    /// codes. Only those stop answering to the other spellings.
    fn yielding(&self, batch: &[Candidate], places: &[Place]) -> HashSet<String> {
        let exact = batch.iter().zip(places).filter(|(it, _)| it.spelling == Spelling::Exact);
        let keys = exact.filter_map(|(Candidate { link, .. }, place)| {
            let is_stored = matches!(place, Place::Taken(it) if *it == self.as_occupant(link));
            link.code.as_ref().filter(|_| is_stored).map(Code::key)
        });
        keys.collect()
    }

    /// `link` as it would be stored.
    fn as_occupant(&self, link: &ImportedLink) -> Occupant {
        Occupant {
            code: link.code.as_ref().map(ToString::to_string).unwrap_or_default(),
            url: link.destination.to_string(),
            account: self.rights.account.as_ref().map(|account| account.id),
            is_exact: false,
        }
    }

    /// Counts `link` as already there if `stored` is it. Another account's link is never shown to be.
    fn count_if_same(&mut self, stored: &Occupant, link: &ImportedLink) -> bool {
        let is_foreign =
            self.rights.account.as_ref().is_some_and(|it| stored.account != Some(it.id));
        let is_same = stored.url == link.destination.as_str()
            && (!is_foreign || stored.account.is_none() || self.rights.is_admin);
        self.tally.report.already_there += u64::from(is_same);
        self.tally.report.not_the_accounts += u64::from(is_same && is_foreign);
        is_same
    }

    fn collision(&self) -> Rejection {
        let advice = match self.import.purpose {
            Purpose::Upload => "On a branded domain both would work.",
            _ => "--keep-first keeps the first of them.",
        };
        let reason = "Another row has this code in another letter case, and leads elsewhere.";
        Rejection::new(Problem::CaseCollision, format!("{reason} {advice}"))
    }

    fn reject(&mut self, candidate: Candidate, rejection: Rejection) -> Result<()> {
        let Candidate { line, link, is_dated, old_host, .. } = candidate;
        let (created_at, old_host) = (is_dated.then_some(link.created_at), old_host.into());
        let entry = Entry { line, created_at, old_host, ..Entry::default() };
        self.tally.reject(entry.with_link(*link).into_row(), rejection)
    }
}

/// Whether `earlier`, which is new too, takes the place of `link`.
fn is_in_the_way(earlier: &ImportedLink, link: &ImportedLink) -> bool {
    earlier.domain == link.domain
        && match (&earlier.code, &link.code) {
            (Some(one), Some(other)) if link.domain.is_some() => one == other,
            (Some(one), Some(other)) => one.as_str().eq_ignore_ascii_case(other.as_str()),
            (None, None) => {
                earlier.destination == link.destination && earlier.options == link.options
            }
            _ => false,
        }
}

/// Whether `link` has other options than `earlier`, its expiry aside, and other labels, though they
/// lead to one place.
fn differences(earlier: &ImportedLink, link: &ImportedLink) -> (bool, bool) {
    let timeless = |link: &ImportedLink| link.options.clone().expiring(None);
    let (is_alike, has_labels) = (earlier.destination == link.destination, !link.labels.is_empty());
    (
        is_alike && timeless(earlier) != timeless(link),
        is_alike && has_labels && earlier.labels != link.labels,
    )
}

fn taken(stored: &Occupant, link: &ImportedLink) -> Rejection {
    match &link.code {
        Some(code) if code.domain().is_some() && code.as_str() != stored.code => Rejection::new(
            Problem::CodeTaken,
            "A link to somewhere else has this code in another letter case. Both can work if they \
             are one account's, and are imported from one file.",
        ),
        _ => Rejection::code_taken(),
    }
}

fn over_allowance() -> Rejection {
    let reason = "The account has no new links left. Import the file again when it has.";
    Rejection::new(Problem::OverAllowance, reason)
}
