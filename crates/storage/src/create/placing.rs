//! Giving each draft its row. The unique indexes decide, never a read before the write: insert
//! what fits, look at what was in the way of the rest, and draw new codes for chance collisions.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Code, LinkState};

use super::{Draft, Outcome, Request};
use crate::database::{Connection, Insert, LIST_LENGTH, Value};
use crate::error::{Error, Result};
use crate::hosts::host_key;
use crate::links::{Row, record, records};
use crate::schema::{links, time};
use crate::{AccountId, LinkId, LinkRecord};

/// By then codes have eight characters, so a conflict is not chance.
pub(crate) const MAX_ROUNDS: u32 = 120;

pub(crate) const INSERT: Insert<8> = Insert {
    into: "links (code, code_key, url, host_key, reuse_digest, account_id, created_at, expires_at)",
    then: "ON CONFLICT DO NOTHING RETURNING id, code_key",
};

pub(super) struct Candidate<'a> {
    pub(super) request: &'a Request,
    pub(super) may_insert: bool,
    pub(super) outcome: Option<Outcome>,
    draft: &'a Draft,
    digest: Option<[u8; 32]>,
}

struct Attempt {
    candidate: usize,
    code: Code,
    key: String,
    host_key: String,
}

/// Gives every candidate an outcome.
pub(super) async fn place(db: &mut Connection, candidates: &mut [Candidate<'_>]) -> Result<()> {
    for collisions in 0..MAX_ROUNDS {
        insert(db, candidates, collisions).await?;
        explain(db, candidates).await?;
        if candidates.iter().all(|candidate| candidate.outcome.is_some()) {
            return Ok(());
        }
    }
    Err(Error::query("a new link keeps conflicting with rows that cannot be read"))
}

async fn insert(
    db: &mut Connection,
    candidates: &mut [Candidate<'_>],
    collisions: u32,
) -> Result<()> {
    // Of two drafts with one code or one digest, the first to arrive goes now, and the other meets
    // its row.
    let (mut keys, mut digests, mut attempts) = (HashSet::new(), HashSet::new(), Vec::new());
    for (index, candidate) in candidates.iter().enumerate() {
        if candidate.outcome.is_some() || !candidate.may_insert {
            continue;
        }
        let alias = candidate.draft.alias.clone();
        let code = alias.unwrap_or_else(|| Code::random(&mut rand::rng(), collisions));
        if candidate.digest.is_none_or(|digest| digests.insert(digest)) && keys.insert(code.key()) {
            let host_key = host_key(candidate.draft.destination.host());
            attempts.push(Attempt { candidate: index, key: code.key(), code, host_key });
        }
    }
    let inserted =
        INSERT.returning(db, &attempts, |attempt| candidates[attempt.candidate].row(attempt));
    let ids: HashMap<String, i64> =
        inserted.await?.into_iter().map(|(id, key)| (key, id)).collect();
    for attempt in attempts {
        if let Some(&id) = ids.get(&attempt.key) {
            let candidate = &mut candidates[attempt.candidate];
            candidate.outcome = Some(Outcome::Created(candidate.record(LinkId(id), &attempt.code)));
        }
    }
    Ok(())
}

/// Finds the rows that stand where the undecided candidates would.
async fn explain(db: &mut Connection, candidates: &mut [Candidate<'_>]) -> Result<()> {
    let mut undecided: Vec<_> = candidates.iter_mut().filter(|it| it.outcome.is_none()).collect();
    for chunk in undecided.chunks_mut(LIST_LENGTH) {
        let keys: Vec<String> =
            chunk.iter().filter_map(|it| it.draft.alias.as_ref()).map(Code::key).collect();
        let mut by_key = HashMap::new();
        if !keys.is_empty() {
            let rows = db.load::<_, Row>(records().filter(links::code_key.eq_any(keys))).await?;
            by_key
                .extend(rows.into_iter().map(record).map(|it| (it.code.to_ascii_lowercase(), it)));
        }
        let digests: Vec<Vec<u8>> =
            chunk.iter().filter_map(|it| it.digest).map(Vec::from).collect();
        let mut by_request = HashMap::new();
        if !digests.is_empty() {
            let rows =
                db.load::<_, Row>(records().filter(links::reuse_digest.eq_any(digests))).await?;
            let links = rows.into_iter().map(record);
            by_request.extend(links.map(|it| ((it.account, it.url.clone(), it.expires_at), it)));
        }
        for candidate in chunk {
            let found = match &candidate.draft.alias {
                Some(alias) => by_key.get(&alias.key()),
                None => {
                    let url = candidate.draft.destination.to_string();
                    by_request.get(&(candidate.account(), url, candidate.expiry()))
                }
            };
            candidate.outcome = match found {
                Some(link) if candidate.is_met_by(link) => Some(Outcome::Existing(link.clone())),
                Some(_) if candidate.draft.alias.is_some() => Some(Outcome::AliasTaken),
                // A link keeps its digest only under a hold that blocks its destination.
                Some(_) => Some(Outcome::Unsafe),
                None => (!candidate.may_insert).then_some(Outcome::Withheld),
            };
        }
    }
    Ok(())
}

impl<'a> Candidate<'a> {
    pub(super) fn new(request: &'a Request, draft: &'a Draft) -> Self {
        let owner = request.creation.account.as_ref().map(|account| account.name.as_str());
        let digest = || draft.destination.reuse_digest(owner, draft.expires_at);
        let digest = draft.alias.is_none().then(digest);
        Self { request, draft, digest, may_insert: false, outcome: None }
    }

    fn account(&self) -> Option<AccountId> {
        self.request.creation.account.as_ref().map(|account| account.id)
    }

    /// To the millisecond that is stored.
    fn expiry(&self) -> Option<Timestamp> {
        self.draft.expires_at.map(|expiry| time(expiry.as_millisecond()))
    }

    fn is_met_by(&self, link: &LinkRecord) -> bool {
        link.url == self.draft.destination.as_str()
            && link.account.is_none_or(|owner| self.account() == Some(owner))
            && self.expiry().is_none_or(|wanted| link.expires_at == Some(wanted))
            && link.state(self.request.now) == LinkState::Active
    }

    fn row<'r>(&'r self, attempt: &'r Attempt) -> [Value<'r>; 8] {
        [
            attempt.code.as_str().into(),
            attempt.key.as_str().into(),
            self.draft.destination.as_str().into(),
            attempt.host_key.as_str().into(),
            Value::Bytes(self.digest.as_ref().map(|digest| digest.as_slice())),
            Value::Integer(self.account().map(|account| account.0)),
            self.request.now.into(),
            Value::Integer(self.expiry().map(Timestamp::as_millisecond)),
        ]
    }

    fn record(&self, id: LinkId, code: &Code) -> LinkRecord {
        LinkRecord {
            id,
            code: code.to_string(),
            url: self.draft.destination.to_string(),
            account: self.account(),
            created_at: self.request.now,
            expires_at: self.expiry(),
            held: false,
            clicks: 0,
        }
    }
}
