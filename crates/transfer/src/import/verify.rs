//! Comparing a file with the database, link by link.

use std::fmt;
use std::fs::File;

use jiff::Timestamp;
use shorthop_domain::{Link, LinkOptions, LinkState};
use shorthop_service::ImportRights;
use shorthop_storage::LinkRecord;
use shorthop_storage::dump::{Loader, Place};
use tokio::task::spawn_blocking;

use super::entry::{Entry, Fate};
use super::survey::Survey;
use super::{Import, Purpose, input};
use crate::Report;
use crate::error::{Result, joined};
use crate::rejects::Tally;
use crate::sorter::Sorted;

const STEP: usize = 1000;

/// How a file compares with the database. It displays as a summary for people.
#[doc(hidden)]
#[derive(Debug)]
pub struct Verified {
    report: Report,
    agreeing: u64,
    /// Those among them that lead nowhere now, here or there.
    closed: u64,
    differing: u64,
}

/// What was found of one short URL: whether it is closed as the file says, or how it differs.
type Finding = Result<bool, String>;

impl Import {
    /// Writes nothing. Gives `differs` a line for each short URL that does not do what `file` says.
    #[doc(hidden)]
    pub async fn verify(self, file: File, mut differs: impl FnMut(&str)) -> Result<Verified> {
        let this = Self { purpose: Purpose::Verifying, ..self };
        let rights = this.rights().await?;
        let file = joined(spawn_blocking(|| input::seekable(file))).await?;
        let (_, survey, tally) = this.survey(file, &rights, Tally::default()).await?;
        let mut verified = Verified { report: tally.report, agreeing: 0, closed: 0, differing: 0 };
        let Survey::Entries { by_code, links, roots } = survey else {
            unreachable!("an export is verified by its entries")
        };
        let mut count = |entry: &Entry, finding: Finding| match finding {
            Ok(is_closed) => {
                verified.agreeing += 1;
                verified.closed += u64::from(is_closed);
            }
            Err(how) => {
                verified.differing += 1;
                let line = format!("line {}: {}: {how}", entry.line, this.name(entry));
                differs(&line.replace(char::is_control, "\u{fffd}"));
            }
        };
        for root in &roots {
            count(
                root,
                match this.root_of(root) {
                    Some(url) if url == root.url => Ok(false),
                    url => Err(format!("it leads to {}", url.as_deref().unwrap_or("the website"))),
                },
            );
        }
        let (mut sorted, mut done) = (joined(spawn_blocking(|| by_code.finish())).await?, 0);
        loop {
            let batch;
            (sorted, batch) = joined(spawn_blocking(|| next_batch(sorted))).await?;
            if batch.is_empty() {
                return Ok(verified);
            }
            let findings = this.compare_all(&batch, &rights).await?;
            batch.iter().zip(findings).for_each(|(entry, finding)| count(entry, finding));
            done += batch.len() as u64;
            this.written(done.min(links), links);
        }
    }

    async fn compare_all(&self, batch: &[Entry], rights: &ImportRights) -> Result<Vec<Finding>> {
        let store = self.shortener.store();
        let (mut loader, now) = (Loader::new(store), store.now());
        let codes = Vec::from_iter(batch.iter().filter_map(Entry::full_code));
        let mut stored = loader.links(&Vec::from_iter(&codes)).await?.into_iter();
        let codeless = batch.iter().filter(|it| it.code.is_none() && it.fate == Fate::Link);
        let codeless = codeless.map(|it| it.clone().into_link(now)).collect::<Result<Vec<_>>>()?;
        let mut places = loader.places(&codeless, rights.account.as_deref()).await?.into_iter();
        let findings = batch.iter().map(|entry| match (&entry.code, &entry.fate) {
            (Some(_), _) => compare(entry, stored.next().flatten(), rights, now),
            (None, Fate::Link) if matches!(places.next(), Some(Place::Taken(_))) => Ok(false),
            (None, _) => compare(entry, None, rights, now),
        });
        Ok(findings.collect())
    }

    fn name(&self, entry: &Entry) -> String {
        match (entry.full_code(), &entry.fate, &entry.domain) {
            (Some(code), ..) => code.short_url(self.shortener.short_base()),
            (_, Fate::Lost { name, .. }, _) if name != "/" => name.chars().take(200).collect(),
            (_, Fate::Root, Some(domain)) => format!("{domain}/"),
            _ => format!("the link to {}", entry.url),
        }
    }
}

fn next_batch(mut sorted: Sorted<Entry>) -> Result<(Sorted<Entry>, Vec<Entry>)> {
    let entries = std::iter::from_fn(|| sorted.next().transpose()).take(STEP);
    let batch = entries.map(|next| Ok(next?.1)).collect::<Result<_>>()?;
    Ok((sorted, batch))
}

fn compare(
    entry: &Entry,
    link: Option<LinkRecord>,
    rights: &ImportRights,
    now: Timestamp,
) -> Finding {
    let link = match (&entry.fate, link) {
        (Fate::Closed, Some(link)) if link.state(now) == LinkState::Active => {
            return Err(format!("it was closed, and here it leads to {}", link.url));
        }
        (Fate::Closed, _) => return Ok(true),
        (Fate::Lost { reason, .. }, _) => return Err(format!("it cannot be imported. {reason}")),
        (Fate::LacksRules, link) if link.as_ref().is_none_or(|it| it.options.routes.is_empty()) => {
            return Err(
                "it had redirect rules, and here no link has routes in their place".to_owned()
            );
        }
        _ if entry.has_lost_its_path => return Err("it had a path before its code".to_owned()),
        (_, None) => return Err("there is no such link".to_owned()),
        (_, Some(link)) => link,
    };
    let any_spelling = |options| LinkOptions { only_spelling: None, ..options };
    let (mut wanted, found) =
        (any_spelling(entry.all_options()), any_spelling(link.options.clone()));
    if entry.fate == Fate::LacksRules {
        wanted.routes.clone_from(&found.routes);
    }
    let state =
        Link { url: &entry.url, held: false, clicks: entry.clicks, options: &wanted }.state(now);
    let expiry = |it: &LinkOptions| it.expires_at.map_or("never".to_owned(), |at| at.to_string());
    if link.url != entry.url {
        Err(format!("it leads to {}, and not to {}", link.url, entry.url))
    } else if link.state(now) != state {
        Err(format!("it is {}, and was {state}", link.state(now)))
    } else if found.expires_at != wanted.expires_at {
        Err(format!("it expires {}, and not {}", expiry(&found), expiry(&wanted)))
    } else if found != wanted {
        Err(format!("its options are {found}, and were {wanted}"))
    } else if rights.account.as_ref().is_some_and(|account| link.account != Some(account.id)) {
        Err("it is not the account's".to_owned())
    } else {
        Ok(state != LinkState::Active)
    }
}

impl Verified {
    /// How many short URLs do not do what the file says.
    pub fn differing(&self) -> u64 {
        self.differing
    }

    /// Whether the file says that it is only some of an API's pages.
    pub fn lacks_pages(&self) -> bool {
        self.report.findings.missing_pages().is_some()
    }
}

impl fmt::Display for Verified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { report, agreeing, closed, differing } = self;
        let all = agreeing + differing;
        write!(f, "{agreeing} of {all} short URLs lead where the file says")?;
        match closed {
            0 => f.write_str("."),
            _ => write!(f, ", with {closed} that it has as closed, expired or not yet open."),
        }?;
        report.write_notes(f)
    }
}
