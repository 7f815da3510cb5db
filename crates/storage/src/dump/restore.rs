//! Writing records back. A link arrives with all that is attached to it, or not at all, and one
//! that is there already is left as it is. So a restore can be interrupted and repeated.

use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;
use shorthop_domain::{Code, Destination, DomainName, ERASED_URL};
use tokio::sync::mpsc::Receiver;

use super::accounts::Presence;
use super::link_rows::{self, Totals};
use super::occupants::Occupants;
use super::{Link, Loader, Occupant, Place, Record, attached, blocked, settings};
use crate::Store;
use crate::changes::advance;
use crate::clicks::rollup;
use crate::database::Connection;
use crate::error::{Error, Result};
use crate::links::NewLink;

/// Records without a [flaw](Record::flaw), each with its line, in the order of [`Store::dump`].
#[derive(Debug, Default)]
pub struct Batch {
    /// The records.
    pub records: Vec<(u64, Record)>,
    /// Whether its last link goes on in the next batch, which must then share its transaction.
    pub continued: bool,
}

/// A restore under way.
#[derive(Debug)]
pub struct Restore {
    loader: Loader,
    state: Option<State>,
}

/// What one transaction did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Restored {
    /// Links that are new.
    pub added: u64,
    /// Links that were there, with the same code and destination.
    pub present: u64,
    /// Links and accounts that were left out.
    pub refused: Vec<Refused>,
}

/// A link or an account that was left out.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Refused {
    pub line: u64,
    pub record: Record,
    pub conflict: Conflict,
    /// Whether it is a disabled link.
    pub held: bool,
}

/// Why a record was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// A link to somewhere else has the code.
    CodeTaken,
    /// No link can have the code.
    BadCode,
    /// No link can have the destination.
    BadUrl,
    /// A different account has the name or the key of this account, or of this link's owner, or
    /// has the branded domain.
    Account,
}

impl Restore {
    /// Prepares to write `batches` to `store`, or on a `dry_run` to see what that would do.
    pub fn new(store: &Store, batches: Receiver<Batch>, dry_run: bool) -> Self {
        let (owners, domains) = Default::default();
        let state = State { batches, writes: !dry_run, owners, domains, last_link: None };
        Self { loader: Loader::new(store), state: Some(state) }
    }

    /// Runs the next transaction. `None` once there are no more batches.
    pub async fn step(&mut self) -> Result<Option<Restored>> {
        let Some(mut state) = self.state.take() else { return Ok(None) };
        let Some(mut batch) = state.batches.recv().await else { return Ok(None) };
        let now = self.loader.store.now();
        let transaction = self.loader.run(state.writes, move |db| {
            Box::pin(async move {
                let (mut done, mut clicked) = (Restored::default(), Vec::new());
                if state.writes {
                    rollup::lock(db).await?;
                }
                loop {
                    clicked.extend(state.apply(db, batch.records, &mut done, now).await?);
                    if !batch.continued {
                        break;
                    }
                    let next = state.batches.recv().await;
                    batch = next.ok_or_else(|| Error::query("the records end inside a link"))?;
                }
                clicked.dedup();
                rollup::add_links(db, &clicked).await?;
                // Has the servers sweep these against the feeds, even if no further step is run.
                if state.writes && done.added > 0 {
                    advance(db, "safety", 1).await?;
                }
                Ok((state, done))
            })
        });
        let (state, done) = transaction.await?;
        self.state = Some(state);
        Ok(Some(done))
    }
}

#[derive(Debug)]
struct State {
    batches: Receiver<Batch>,
    writes: bool,
    /// The accounts that arrived or were there. In a dry run, a new one has no id.
    owners: HashMap<String, Option<i64>>,
    /// The domains so far, and whether each arrived or was there.
    domains: HashMap<DomainName, bool>,
    last_link: Option<Fate>,
}

#[derive(Clone, Copy, Debug)]
enum Fate {
    /// With its id, unless this is a dry run.
    Added(Option<i64>),
    Present,
    Refused(Conflict),
}

impl State {
    /// Gives the new links that got any detail of clicks.
    async fn apply(
        &mut self,
        db: &mut Connection,
        records: Vec<(u64, Record)>,
        done: &mut Restored,
        now: Timestamp,
    ) -> Result<Vec<i64>> {
        for (line, record) in &records {
            let Record::Account(account) = record else { continue };
            let id = match account.presence(db).await? {
                Presence::Present(id) => Some(id),
                Presence::Absent if self.writes => account.insert(db).await?,
                Presence::Absent => None,
                Presence::Displaced => {
                    done.refuse(*line, record, Conflict::Account);
                    continue;
                }
            };
            self.owners.insert(account.name.clone(), id);
        }
        for (line, record) in &records {
            let Record::Domain(domain) = record else { continue };
            let is_usable = match self.owner_id(domain.account.as_ref()) {
                Ok(owner) => domain.restore(db, owner, self.writes).await?,
                Err(_) => false,
            };
            if !is_usable {
                done.refuse(*line, record, Conflict::Account);
            }
            self.domains.insert(domain.host.clone(), is_usable);
        }
        if self.writes {
            settings::insert(db, &records).await?;
        }
        let mut fates = self.insert_links(db, &records).await?.into_iter();
        let (mut new_links, mut of_new_links) = (Vec::new(), Vec::new());
        for (line, record) in &records {
            if matches!(record, Record::Link(_)) {
                self.last_link = fates.next();
            }
            match (record, self.last_link) {
                (Record::Link(link), Some(Fate::Added(id))) => {
                    done.added += 1;
                    new_links.extend(id.map(|id| (id, link)));
                }
                (Record::Link(_), Some(Fate::Present)) => done.present += 1,
                (Record::Link(_), Some(Fate::Refused(why))) => done.refuse(*line, record, why),
                (Record::Hold(_), Some(Fate::Refused(_))) => {
                    done.refused.last_mut().into_iter().for_each(|link| link.held = true);
                }
                (_, Some(Fate::Added(Some(id)))) => of_new_links.push((id, record)),
                _ => {}
            }
        }
        attached::insert(db, &of_new_links).await?;
        blocked::hold(db, &new_links, &of_new_links, now).await?;
        of_new_links.retain(|(_, it)| matches!(it, Record::Clicks(_) | Record::Software(_)));
        Ok(of_new_links.into_iter().map(|(id, _)| id).dedup().collect())
    }

    /// Inserts the links that fit, and gives each link's fate.
    async fn insert_links(
        &self,
        db: &mut Connection,
        records: &[(u64, Record)],
    ) -> Result<Vec<Fate>> {
        let (mut fates, mut rows) = (Vec::new(), Vec::new());
        for (_, record) in records {
            let Record::Link(link) = record else { continue };
            let fate = self.row(link).map(|row| rows.push(row));
            fates.push(fate.map_or_else(Fate::Refused, |()| Fate::Added(None)));
        }
        let codes = Vec::from_iter(rows.iter().map(|(link, _)| link.row.full_code()));
        let mut occupants = Occupants::load(db, &codes).await?;
        drop(codes);
        let digests = rows.iter().filter_map(|(link, _)| link.row.reuse_digest.clone());
        let mut digests = link_rows::in_use(db, digests.collect()).await?;
        let mut undecided = fates.iter_mut().filter(|fate| matches!(fate, Fate::Added(_)));
        rows.retain_mut(|(NewLink { row, .. }, _)| {
            let Some(fate) = undecided.next() else { return false };
            let (code, is_exact) = (row.full_code(), row.is_exact());
            match occupants.place(&code) {
                Place::Free => {}
                Place::FreeIfExact if is_exact => row.code_key = code.exact_key(),
                Place::Taken(link) if link.url == row.url => *fate = Fate::Present,
                _ => *fate = Fate::Refused(Conflict::CodeTaken),
            }
            // Where this database hands out another link to the destination, it goes on doing so.
            let is_new = matches!(fate, Fate::Added(_));
            row.reuse_digest.take_if(|digest| !(is_new && digests.insert(digest.clone())));
            if is_new {
                let (code, url) = (row.code.clone(), row.url.clone());
                occupants
                    .add(row.code_key.clone(), Occupant { code, url, account: None, is_exact });
            }
            is_new
        });
        drop((occupants, digests));
        if self.writes {
            let (mut links, totals): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
            let new = fates.iter_mut().filter(|fate| matches!(fate, Fate::Added(_)));
            for (id, fate) in link_rows::insert(db, &mut links, &totals).await?.into_iter().zip(new)
            {
                // On PostgreSQL, a server can have taken the place since it was looked at.
                *fate = id.map_or(Fate::Refused(Conflict::CodeTaken), |id| Fate::Added(Some(id)));
            }
        }
        Ok(fates)
    }

    fn row(&self, link: &Link) -> Result<(NewLink, Totals), Conflict> {
        let code = Code::parse_on(link.domain.as_ref(), &link.code);
        let code = code.filter(|code| !code.is_reserved()).ok_or(Conflict::BadCode)?;
        let only_spelling = link.options.only_spelling.clone();
        if only_spelling.is_some() && !(code.domain().is_some() && link.options.answers_to(&code)) {
            return Err(Conflict::BadCode);
        }
        if code.domain().is_some_and(|domain| self.domains.get(domain) != Some(&true)) {
            return Err(Conflict::Account);
        }
        let mut new = match link.url.as_str() {
            ERASED_URL => NewLink::erased(&code, link.created_at, only_spelling),
            _ => whole(&code, link).ok_or(Conflict::BadUrl)?,
        };
        new.row.account_id = self.owner_id(link.account.as_ref())?;
        Ok((new, [link.clicks, link.bots]))
    }

    fn owner_id(&self, name: Option<&String>) -> Result<Option<i64>, Conflict> {
        name.map_or(Ok(None), |name| self.owners.get(name).copied().ok_or(Conflict::Account))
    }
}

/// A link that is not erased, without its owner's id. `None` if its URL is unusable.
fn whole(code: &Code, link: &Link) -> Option<NewLink> {
    let (destination, options) = (Destination::parse_stored(&link.url).ok()?, link.all_options());
    let mut new = NewLink::new(code, &destination, &options, link.created_at);
    let digest = || options.reuse_digest(link.account.as_deref(), code.domain(), &destination);
    new.row.reuse_digest = link.reusable.then(|| digest().into());
    new.set_labels(link.labels.clone());
    new.add_hosts(&link.hosts);
    Some(new)
}

impl Restored {
    fn refuse(&mut self, line: u64, record: &Record, conflict: Conflict) {
        self.refused.push(Refused { line, record: record.clone(), conflict, held: false });
    }
}
