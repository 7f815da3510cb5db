//! Erasing a link, and finding what else names its destination.

use std::collections::{BTreeSet, HashSet};

use shorthop_blocklist::tenant_domain;
use shorthop_domain::{Coverage, Destination};
use shorthop_storage::{LinkRecord, Waves};

use super::Operator;
use crate::error::Result;
use crate::views::Erasure;

#[doc(hidden)]
impl Operator<'_> {
    /// What erasing a link would leave. Changes nothing.
    pub async fn preview_erasure(&self, link: &str) -> Result<Erasure> {
        let link = self.find(link).await?;
        self.remains_of(&link, &self.destinations_of(&link).await?).await
    }

    /// Removes all of a link but its code, owner, time and totals, if it is still at the version
    /// `seen`. Nothing brings it back.
    pub async fn erase(&self, link: &str, seen: Option<&str>) -> Result<Erasure> {
        let record = self.find(link).await?;
        let (record, _) = self.as_seen(link, seen.filter(|_| !record.is_erased())).await?;
        let pages = self.destinations_of(&record).await?;
        let remains = self.remains_of(&record, &pages).await?;
        let is_new = self.editor().erase(record.id, domains(&pages)).await?;
        Ok(Erasure { erased: true, already_erased: !is_new, ..remains })
    }

    /// The present one first. An erased link has none.
    async fn destinations_of(&self, link: &LinkRecord) -> Result<Vec<Destination>> {
        let former = link.former_urls(self.shortener.store()).await?;
        let urls = link.urls().chain(former.iter().map(String::as_str));
        Ok(urls.filter_map(|url| Destination::parse_stored(url).ok()).collect())
    }

    async fn remains_of(&self, link: &LinkRecord, pages: &[Destination]) -> Result<Erasure> {
        let (store, code, erased) =
            (self.shortener.store(), link.full_code().name(), link.is_erased());
        let mut remains = Erasure { code, erased, already_erased: erased, ..Erasure::default() };
        let Some(present) = pages.first() else { return Ok(remains) };
        remains.other_links = link.others_to_same_url(store, present.host()).await?;

        let domains = domains(pages);
        let own_keys =
            |page: &Destination| [Coverage::Page(page.clone()).key(), page.host().to_owned()];
        let keys =
            HashSet::<String>::from_iter(pages.iter().flat_map(own_keys).chain(domains.clone()));
        let urls = Vec::from_iter(pages.iter().map(|page| Coverage::Prefix(page.clone()).key()));
        let rules =
            store.rules().await?.into_iter().filter(|rule| match Coverage::prefix_in(&rule.key) {
                Some(_) => urls.iter().any(|url| url.starts_with(&rule.key)),
                None => keys.contains(&rule.key),
            });
        remains.rules = rules.map(|rule| rule.subject).collect();
        remains.waves =
            Waves::of(store).on(&domains).await?.into_iter().map(|it| it.domain).collect();
        Ok(remains)
    }
}

fn domains(pages: &[Destination]) -> Vec<String> {
    let domains = pages.iter().filter_map(|page| tenant_domain(page.host()));
    BTreeSet::from_iter(domains).into_iter().map(str::to_owned).collect()
}
