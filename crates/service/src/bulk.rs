//! Creating many links in one call.

use shorthop_domain::{ErrorCode, Refusal};
use shorthop_storage::{Charge, Creation, Outcome};

use crate::error::Result;
use crate::limits::Activity;
use crate::views::Shortened;
use crate::{Caller, MAX_BULK_URLS, Metered, NewLink, Shortener};

impl Shortener {
    /// Shortens 1 to 100 URLs, with a result for each in order. A bad one does not fail the rest.
    ///
    /// An accepted call spends allowance for every item, and a rejected one for none.
    pub async fn shorten_all(
        &self,
        caller: &Caller,
        urls: &[impl AsRef<str> + Sync],
    ) -> Result<Metered<Vec<Result<Shortened, Refusal>>>> {
        self.check_may_create(caller)?;
        let items = check_count(urls.len())?;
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
        let spent = spent.map_err(|denial| denial.with_note(price))?;
        match self.create_all(caller, urls, items).await {
            Ok(results) => spent.on(Ok(results)),
            Err(error) => Err(error.with_allowance(self.refund(spent).await)),
        }
    }

    async fn create_all(
        &self,
        caller: &Caller,
        urls: &[impl AsRef<str> + Sync],
        items: u32,
    ) -> Result<Vec<Result<Shortened, Refusal>>> {
        let drafts: Vec<_> =
            urls.iter().map(|url| self.draft(caller, &NewLink::to(url.as_ref()))).collect();
        let quota = self.quota(caller);
        // The database refuses a call over quota draft by draft, which misses one whose URLs are all
        // bad. So that is checked here too.
        if quota.zip(caller.account()).is_some_and(|(quota, it)| it.remaining(quota) < items) {
            return Err(self.over_quota(quota));
        }
        let charge = quota.map_or(Charge::Free, |quota| Charge::Fixed(quota, items));
        let valid = drafts.iter().flatten().cloned().collect();
        let outcomes =
            self.store().create(Creation::new(valid, caller.account().cloned(), charge)).await?;

        let mut outcomes = outcomes.into_iter();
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
