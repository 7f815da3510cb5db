//! Creating many links in one call.

use shorthop_domain::{DomainName, ErrorCode, Refusal};
use shorthop_storage::{Charge, Outcome};

use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::time::wait_in_words;
use crate::views::{AccountLimit, Shortened};
use crate::{Caller, MAX_BULK_URLS, Metered, NewLink, Shortener};

/// What a caller's next list may hold, and when it may be sent.
#[derive(Clone, Copy, Debug)]
pub struct BulkAllowance {
    /// How many links are left in the period.
    pub left: u32,
    /// `today` or `this month`.
    pub period: &'static str,
    /// Zero if a list can be sent now.
    pub wait_seconds: u32,
}

impl Shortener {
    /// `None` for a caller without limits. Spends nothing.
    #[doc(hidden)]
    pub async fn bulk_allowance(&self, caller: &Caller) -> Option<BulkAllowance> {
        let minute = self.link_allowance(caller).await?;
        let (left, period, resets_at, needed) = match self.quota(caller).zip(caller.account()) {
            Some((quota, account)) => {
                let limit = AccountLimit::quota(quota, account);
                let period = if limit.period == "day" { "today" } else { "this month" };
                (limit.remaining, period, limit.resets_at, 1)
            }
            None => {
                let day = self.daily_link_allowance(caller).await?;
                (day.remaining, "today", day.resets_at, minute.limit)
            }
        };
        let now = self.store().now();
        let free_at = match left {
            0 => resets_at,
            _ if minute.remaining < needed => minute.resets_at,
            _ => now,
        };
        let wait_millis = u64::try_from(free_at.duration_since(now).as_millis()).unwrap_or(0);
        let wait_seconds = u32::try_from(wait_millis.div_ceil(1000)).unwrap_or(u32::MAX);
        Some(BulkAllowance { left, period, wait_seconds })
    }

    /// Shortens 1 to 100 URLs, with a result for each in order. A bad one does not fail the rest.
    ///
    /// An accepted call spends allowance for every item, and a rejected one for none.
    pub async fn shorten_all(
        &self,
        caller: &Caller,
        urls: &[impl AsRef<str> + Sync],
    ) -> Result<Metered<Vec<Result<Shortened, Refusal>>>> {
        self.shorten_all_on(caller, "", urls).await
    }

    /// [`Self::shorten_all`], on one of the caller's branded domains unless `domain` is blank.
    #[doc(hidden)]
    pub async fn shorten_all_on(
        &self,
        caller: &Caller,
        domain: &str,
        urls: &[impl AsRef<str> + Sync],
    ) -> Result<Metered<Vec<Result<Shortened, Refusal>>>> {
        self.check_may_create(caller)?;
        let items = check_count(urls.len())?;
        let domain = match self.domain_for(caller, domain).await {
            Ok(domain) => domain,
            Err(refusal) => return Err(self.refuse_link(caller, refusal).await),
        };
        // The headers may show allowance left, so the refusal has to explain itself.
        let price = if caller.is_anonymous() {
            "A list of URLs needs the whole minute to itself, and one of the day's links for each."
        } else {
            "A bulk call needs allowance for each URL."
        };
        let creates = &self.0.queues.creates;
        let mut _turn = creates.take(caller.holder()).await?;
        let mut spent = self.spend(caller, Activity::Bulk(items)).await;
        if spent.is_err() {
            // The caller's other requests may hold the allowance, and be repeats that give it back.
            drop(_turn);
            _turn = creates.take_alone(caller.holder()).await?;
            spent = self.spend(caller, Activity::Bulk(items)).await;
        }
        let spent = match spent {
            Ok(spent) => spent,
            Err(denial) => {
                return Err(self
                    .suggest_shorter_list(caller, items, denial.with_note(price))
                    .await);
            }
        };
        match self.create_all(caller, domain, urls, items).await {
            Ok(results) => spent.on(Ok(results)),
            Err(error) => {
                let error = error.with_allowance(self.refund(spent).await);
                Err(self.suggest_shorter_list(caller, items, error).await)
            }
        }
    }

    /// Says so if a shorter list would not have to wait as long.
    async fn suggest_shorter_list(&self, caller: &Caller, items: u32, error: Error) -> Error {
        let wait = error.retry_after_seconds().filter(|_| error.code() == ErrorCode::RateLimited);
        match wait.zip(self.bulk_allowance(caller).await) {
            Some((wait, BulkAllowance { left, period, .. })) if (1..items).contains(&left) => error
                .with_message(format!(
                    "This list has {items} URLs, and the limit allows only {left} more {period}. \
                     Send at most {left}, or try again in {}.",
                    wait_in_words(wait)
                )),
            _ => error,
        }
    }

    async fn create_all(
        &self,
        caller: &Caller,
        domain: Option<DomainName>,
        urls: &[impl AsRef<str> + Sync],
        items: u32,
    ) -> Result<Vec<Result<Shortened, Refusal>>> {
        let wanted = urls.iter().map(|url| NewLink::to(url.as_ref()));
        let drafts: Vec<_> = wanted.map(|it| self.draft(caller, &it, domain.clone())).collect();
        let quota = self.quota(caller);
        // The database refuses a call over quota draft by draft, which misses one whose URLs are all
        // bad. So that is checked here too.
        if quota.zip(caller.account()).is_some_and(|(quota, it)| it.remaining(quota) < items) {
            return Err(self.over_quota(quota));
        }
        let charge = quota.map_or(Charge::Free, |quota| Charge::Fixed(quota, items));
        let valid = drafts.iter().flatten().cloned().collect();
        let mut outcomes = self.store_drafts(caller, valid, charge).await?.into_iter();
        let mut results = Vec::with_capacity(drafts.len());
        for draft in drafts {
            let outcome = draft.map(|_| outcomes.next().unwrap_or(Outcome::Withheld));
            results.push(match outcome.and_then(|outcome| self.shortened(caller, outcome)) {
                Ok(Some(shortened)) => Ok(shortened),
                Ok(None) => return Err(self.over_quota(quota)),
                Err(error) => Err(error.refusal().clone()),
            });
        }
        Ok(results)
    }
}

fn check_count(urls: usize) -> Result<u32, Refusal> {
    match urls {
        0 => Err(Refusal::new(ErrorCode::MissingUrls, "No URLs were given.").on("urls")),
        1..=MAX_BULK_URLS => Ok(urls as u32),
        _ => {
            let message =
                format!("One call takes at most {MAX_BULK_URLS} URLs, and this has {urls}.");
            Err(Refusal::new(ErrorCode::TooManyUrls, message).on("urls"))
        }
    }
}
