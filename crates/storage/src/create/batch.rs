//! One transaction's worth of requests: the rules and quotas around the inserts.

use std::collections::BTreeMap;
use std::sync::Arc;

use shorthop_domain::Rules;

use super::insert::{self, Candidate};
use super::{Charge, Outcome, Request};
use crate::accounts::Usage;
use crate::database::Connection;
use crate::error::Result;
use crate::{AccountId, rules};

pub(super) async fn create(
    db: &mut Connection,
    requests: &[Arc<Request>],
) -> Result<Vec<Vec<Outcome>>> {
    db.enlarge_cache().await?;
    let drafts = requests.iter().flat_map(|request| &request.creation.drafts);
    let keys = drafts.flat_map(|draft| Rules::keys_for(&draft.destination)).collect();
    let rules = rules::with_keys(db, keys).await?;
    let mut usage = lock_usage(db, requests).await?;

    let mut candidates = Vec::new();
    for request in requests {
        let charge = request.creation.charge;
        let mut usage = charged_account(request).and_then(|account| usage.get_mut(&account));
        let mut spend = |quota, links| usage.as_mut().is_none_or(|usage| usage.spend(quota, links));
        let rejected = matches!(charge, Charge::Fixed(quota, links) if !spend(quota, links));
        for draft in &request.creation.drafts {
            let mut candidate = Candidate::new(request, draft);
            if rejected {
                candidate.outcome = Some(Outcome::Withheld);
            } else if rules.refuses(&draft.destination, draft.listed) {
                candidate.outcome = Some(Outcome::Unsafe);
            } else {
                candidate.may_insert = match charge {
                    Charge::PerNewLink(quota) => spend(quota, 1),
                    Charge::Free | Charge::Fixed(..) => true,
                    Charge::Exhausted => false,
                };
            }
            candidates.push(candidate);
        }
    }

    insert::all(db, &mut candidates).await?;

    for candidate in &candidates {
        let reserved = candidate.may_insert
            && matches!(candidate.request.creation.charge, Charge::PerNewLink(_));
        if reserved
            && !matches!(candidate.outcome, Some(Outcome::Created(_)))
            && let Some(usage) =
                charged_account(candidate.request).and_then(|id| usage.get_mut(&id))
        {
            usage.refund_one();
        }
    }
    for (account, usage) in usage {
        usage.save(db, account).await?;
    }

    let mut outcomes = candidates.into_iter().filter_map(|candidate| candidate.outcome);
    let of_request =
        |request: &Arc<Request>| outcomes.by_ref().take(request.creation.drafts.len()).collect();
    Ok(requests.iter().map(of_request).collect())
}

/// Accounts are locked in the order of their ids, so that two nodes cannot deadlock on them.
async fn lock_usage(
    db: &mut Connection,
    requests: &[Arc<Request>],
) -> Result<BTreeMap<AccountId, Usage>> {
    let mut accounts: Vec<AccountId> =
        requests.iter().filter_map(|it| charged_account(it)).collect();
    accounts.sort_unstable();
    accounts.dedup();
    let mut usage = BTreeMap::new();
    for account in accounts {
        usage.insert(account, Usage::lock(db, account).await?);
    }
    Ok(usage)
}

fn charged_account(request: &Request) -> Option<AccountId> {
    let charged = matches!(request.creation.charge, Charge::PerNewLink(_) | Charge::Fixed(..));
    request.creation.account.as_ref().filter(|_| charged).map(|account| account.id)
}
