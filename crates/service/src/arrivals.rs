//! Storing new links, on every way in, so that the watcher sees them.

use shorthop_blocklist::tenant_domain;
use shorthop_domain::Sender;
use shorthop_storage::{Arrivals, Charge, Creation, Draft, Outcome};

use crate::error::Result;
use crate::safety::{parse_fields, refuse_first};
use crate::{Caller, Shortener};

impl Shortener {
    /// From now on, records each new link for a [`Watcher`](crate::Watcher) on any node.
    #[doc(hidden)]
    pub async fn record_arrivals(&self) -> Result<()> {
        let salt = Arrivals::of(self.store()).salt().await?;
        self.0.sender_salt.get_or_init(|| salt);
        Ok(())
    }

    /// The URLs in the drafts' options must have passed the safety policy. The embedding program's
    /// check comes here, after the limits, so that no client can call it without bound.
    pub(crate) async fn store_drafts(
        &self,
        caller: &Caller,
        drafts: Vec<Draft>,
        charge: Charge,
    ) -> Result<Vec<Outcome>> {
        let Some(check) = &self.0.safety_check else {
            return self.store_checked(caller, drafts, charge).await;
        };
        for draft in &drafts {
            let (fields, pages) = parse_fields(draft.options.urls())?;
            refuse_first(&fields, &check.refusals(pages).await?)?;
        }
        let refused =
            check.refusals(drafts.iter().map(|it| it.destination.clone()).collect()).await?;
        let passed =
            drafts.into_iter().zip(&refused).filter_map(|(it, refused)| (!refused).then_some(it));
        let passed = Vec::from_iter(passed);
        let mut stored = self.store_checked(caller, passed, charge).await?.into_iter();
        let outcome = |refused| if refused { Some(Outcome::Unsafe) } else { stored.next() };
        Ok(refused.into_iter().filter_map(outcome).collect())
    }

    async fn store_checked(
        &self,
        caller: &Caller,
        drafts: Vec<Draft>,
        charge: Charge,
    ) -> Result<Vec<Outcome>> {
        let (salt, metrics) = (self.0.sender_salt.get(), &self.0.metrics);
        let domain = drafts.first().and_then(|draft| draft.domain.clone());
        let mut creation = Creation::new(drafts, caller.account().cloned(), charge);
        (creation.is_watched, creation.domain_of) = (salt.is_some(), tenant_domain);
        creation.sender = (caller.client().filter(|_| caller.is_anonymous()))
            .map(|client| Sender::of(&client.to_bytes(), salt.copied().unwrap_or_default()));
        let outcomes = self.store().create(creation).await?;
        if let Some(domain) = domain.filter(|_| outcomes.contains(&Outcome::Withheld)) {
            // The cause may be that it has just been removed.
            self.domain_for(caller, domain.as_str()).await?;
        }
        let new = outcomes.iter().filter(|it| matches!(it, Outcome::Created(_))).count();
        let counter =
            if caller.is_anonymous() { &metrics.keyless_links } else { &metrics.keyed_links };
        counter.inc_by(new as u64);
        Ok(outcomes)
    }
}
