//! Erasing a link, and finding what else names its destination.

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
        self.remains_of(&self.find(link).await?).await
    }

    /// Removes all of a link but its code, owner, time and totals, if it is still at the version
    /// `seen`. Nothing brings it back.
    pub async fn erase(&self, link: &str, seen: Option<&str>) -> Result<Erasure> {
        let record = self.find(link).await?;
        let (record, _) = self.as_seen(link, seen.filter(|_| !record.is_erased())).await?;
        let remains = self.remains_of(&record).await?;
        let page = Destination::parse_stored(&record.url).ok();
        let domain = page.as_ref().and_then(|page| tenant_domain(page.host()));
        let is_new = self.editor().erase(record.id, domain.map(str::to_owned)).await?;
        Ok(Erasure { erased: true, already_erased: !is_new, ..remains })
    }

    async fn remains_of(&self, link: &LinkRecord) -> Result<Erasure> {
        let (store, code) = (self.shortener.store(), link.code.clone());
        let Ok(page) = Destination::parse_stored(&link.url) else {
            let erased = link.is_erased();
            return Ok(Erasure { code, erased, already_erased: erased, ..Erasure::default() });
        };
        let domain = tenant_domain(page.host());
        let keys = [Coverage::Page(page.clone()).key(), page.host().to_owned()];
        let whole = Coverage::Prefix(page.clone()).key();
        let rules = store.rules().await?.into_iter().filter(|rule| {
            let is_prefix =
                Coverage::prefix_in(&rule.key).is_some() && whole.starts_with(&rule.key);
            is_prefix || keys.contains(&rule.key) || domain == Some(&rule.key)
        });
        let waves = Waves::of(store).on(&Vec::from_iter(domain.map(str::to_owned))).await?;
        Ok(Erasure {
            code,
            erased: false,
            already_erased: false,
            other_links: link.twins(store, page.host()).await?,
            rules: rules.map(|rule| rule.subject).collect(),
            wave: waves.into_iter().next().map(|wave| wave.domain),
        })
    }
}
