//! Changing anyone's link, and giving links to an account.

use shorthop_domain::Cause;
use shorthop_storage::HoldRow;

use super::Operator;
use crate::error::{Error, Result};
use crate::input::EditRequest;
use crate::views::LinkDetail;

#[doc(hidden)]
impl Operator<'_> {
    /// Changes a link in any state, owned or not.
    pub async fn edit(&self, link: &str, request: EditRequest) -> Result<LinkDetail> {
        let before = self.find(link).await?;
        if before.is_erased() {
            return Err(Error::invalid("url", "That link was erased, and cannot be changed."));
        }
        let after = self.shortener.revise(self.actor(), &before, request, |_| Ok(())).await?;
        // What a feed or a block held against the old destination would otherwise last for good.
        if after.held && after.urls().ne(before.urls()) {
            let mut holds = self.shortener.store().holds(after.id).await?;
            holds.retain(|hold| matches!(hold.cause, Cause::Feed | Cause::Block));
            // A new URL has passed every check, and one that stays may not have.
            let urls = Vec::from_iter(after.urls().map(|url| ("url", url)));
            if self.shortener.check_safe(urls.into_iter()).await.is_ok() {
                self.editor().release_all(holds).await?;
            }
        }
        self.link(&after.full_code().name()).await
    }

    /// Gives links to an account, and says how many were not its own yet. If one of them does not
    /// exist, none is given.
    pub async fn transfer(&self, links: &[String], account: &str) -> Result<u64> {
        let (to, mut ids) = (self.active_account(account).await?, Vec::with_capacity(links.len()));
        for link in links {
            ids.push(self.find(link).await?.id);
        }
        let moved = self.editor().transfer(&ids, &to).await?;
        // Resuming their former account would otherwise decide on another's links.
        let holds = HoldRow::of_links(self.shortener.store(), &ids).await?.into_iter();
        let suspended = holds.filter(|it| it.cause == Cause::Suspension && it.subject != to.name);
        self.editor().lift_rows(suspended.collect()).await?;
        Ok(moved)
    }
}
