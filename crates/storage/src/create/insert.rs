//! Giving each draft its row. The unique indexes decide, never a read before the write: insert
//! what fits, look at what was in the way of the rest, and draw new codes for chance collisions.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use shorthop_domain::{Code, LinkOptions, LinkState};

use super::{Draft, Outcome, Request};
use crate::database::{Connection, LIST_LENGTH};
use crate::error::{Error, Result};
use crate::links::{NewLink, StoredLink, end_reuse, stored_links};
use crate::schema::links;
use crate::{AccountId, LinkRecord, tags};

/// By then codes have eight characters, so a conflict is not chance.
pub(crate) const MAX_ROUNDS: u32 = 120;

pub(super) struct Candidate<'a> {
    pub(super) request: &'a Request,
    pub(super) may_insert: bool,
    /// What comes of it if it may not be inserted, and does not exist.
    pub(super) if_new: Outcome,
    pub(super) outcome: Option<Outcome>,
    draft: &'a Draft,
    options: LinkOptions,
    digest: Option<[u8; 32]>,
}

/// Gives every candidate an outcome.
pub(super) async fn all(db: &mut Connection, candidates: &mut [Candidate<'_>]) -> Result<()> {
    for collisions in 0..MAX_ROUNDS {
        insert_what_fits(db, candidates, collisions).await?;
        resolve_conflicts(db, candidates).await?;
        if candidates.iter().all(|candidate| candidate.outcome.is_some()) {
            return Ok(());
        }
    }
    Err(Error::query("a new link keeps conflicting with rows that cannot be read"))
}

async fn insert_what_fits(
    db: &mut Connection,
    candidates: &mut [Candidate<'_>],
    collisions: u32,
) -> Result<()> {
    // Of two drafts with one code or one digest, the first to arrive goes now, and the other meets
    // its row.
    let (mut keys, mut digests) = (HashSet::new(), HashSet::new());
    let (mut tried, mut links) = (Vec::new(), Vec::new());
    for candidate in candidates.iter_mut().filter(|it| it.outcome.is_none() && it.may_insert) {
        let Draft { alias, domain, .. } = candidate.draft;
        let random = || Code::random(&mut rand::rng(), collisions).on(domain.as_ref());
        let code = alias.clone().unwrap_or_else(random);
        if candidate.digest.is_none_or(|digest| digests.insert(digest)) && keys.insert(code.key()) {
            links.push(candidate.new_link(&code));
            tried.push(candidate);
        }
    }
    let ids = crate::links::insert(db, &mut links).await?;
    for ((candidate, link), id) in tried.into_iter().zip(links).zip(ids) {
        candidate.outcome = id.map(|id| Outcome::Created(link.into_record(id)));
    }
    Ok(())
}

/// Finds the rows that stand where the undecided candidates would.
async fn resolve_conflicts(db: &mut Connection, candidates: &mut [Candidate<'_>]) -> Result<()> {
    let mut undecided: Vec<_> = candidates.iter_mut().filter(|it| it.outcome.is_none()).collect();
    for chunk in undecided.chunks_mut(LIST_LENGTH) {
        let keys: Vec<String> =
            chunk.iter().filter_map(|it| it.draft.alias.as_ref()).map(Code::key).collect();
        let mut by_key = HashMap::new();
        if !keys.is_empty() {
            let query = stored_links().filter(links::code_key.eq_any(keys));
            let rows = db.load::<_, StoredLink>(query).await?.into_iter();
            by_key.extend(rows.map(|it| (it.row.code_key.clone(), LinkRecord::from(it))));
        }
        let digests: Vec<Vec<u8>> =
            chunk.iter().filter_map(|it| it.digest).map(Vec::from).collect();
        let mut by_digest = HashMap::new();
        if !digests.is_empty() {
            let query = stored_links().filter(links::reuse_digest.eq_any(digests));
            let rows = db.load::<_, StoredLink>(query).await?.into_iter();
            by_digest.extend(rows.map(|it| (it.row.reuse_digest.clone(), LinkRecord::from(it))));
        }
        for candidate in chunk {
            let found = match &candidate.draft.alias {
                Some(alias) => by_key.get(&alias.key()),
                None => by_digest.get(&candidate.digest.map(Vec::from)),
            };
            candidate.outcome = match found {
                Some(link) if candidate.is_met_by(link) => Some(Outcome::Existing(link.clone())),
                Some(_) if candidate.draft.alias.is_some() => Some(Outcome::AliasTaken),
                // Its clicks are used up, so the next round makes another.
                Some(link) if !link.held && candidate.may_insert => {
                    tags::lock(db).await?;
                    db.execute(end_reuse(link.id)).await?;
                    None
                }
                Some(link) if !link.held => Some(candidate.if_new.clone()),
                // A link keeps its digest only under a hold that blocks its destination.
                Some(_) => Some(Outcome::Unsafe),
                None => (!candidate.may_insert).then(|| candidate.if_new.clone()),
            };
        }
    }
    Ok(())
}

impl<'a> Candidate<'a> {
    pub(super) fn new(request: &'a Request, draft: &'a Draft) -> Self {
        let owner = request.creation.account.as_ref().map(|account| account.name.as_str());
        let options = draft.all_options();
        let digest = || options.reuse_digest(owner, draft.domain.as_ref(), &draft.destination);
        let digest = draft.alias.is_none().then(digest);
        let if_new = Outcome::Withheld;
        Self { request, draft, options, digest, may_insert: false, if_new, outcome: None }
    }

    fn account(&self) -> Option<AccountId> {
        self.request.creation.account.as_ref().map(|account| account.id)
    }

    fn is_met_by(&self, link: &LinkRecord) -> bool {
        link.url == self.draft.destination.as_str()
            && link.account.is_none_or(|owner| self.account() == Some(owner))
            && self.options.are_met_by(&link.options)
            && matches!(link.state(self.request.now), LinkState::Active | LinkState::Scheduled)
    }

    fn new_link(&self, code: &Code) -> NewLink {
        let mut link = NewLink::new(code, &self.draft.destination, &self.options, self.request.now);
        link.row.reuse_digest = self.digest.map(Vec::from);
        link.row.account_id = self.account().map(|account| account.0);
        link.set_labels(self.draft.labels.clone());
        link
    }
}
