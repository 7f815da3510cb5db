//! Inspecting, disabling and enabling anyone's link.

use shorthop_domain::{Actor, Cause, Destination, ErrorCode, Refusal};
use shorthop_storage::{Hold, LinkRecord};

use super::Operator;
use crate::LinkSearch;
use crate::error::Result;
use crate::views::{Event, LinkDetail, LinkPage};

impl Operator<'_> {
    /// Everyone's links in every state, newest first.
    pub async fn links(&self, search: &LinkSearch) -> Result<LinkPage> {
        self.shortener.list(self.caller, None, search).await
    }

    /// A link with its owner, holds and history, by its code or short URL.
    pub async fn link(&self, link: &str) -> Result<LinkDetail> {
        let (store, record) = (self.shortener.store(), self.find(link).await?);
        let accounts = if record.account.is_some() { store.accounts().await? } else { Vec::new() };
        let mut held_by: Vec<Cause> =
            store.holds(record.id).await?.iter().map(|hold| hold.cause).collect();
        held_by.sort_unstable();
        held_by.dedup();
        let history = store.history(record.id).await?.into_iter();
        let history = history.map(|it| Event {
            at: it.at,
            action: it.action,
            cause: it.cause,
            detail: it.detail,
            actor: it.actor.as_ref().map(Actor::to_string),
        });
        Ok(LinkDetail {
            owner: accounts.into_iter().find(|it| Some(it.id) == record.account).map(|it| it.name),
            held_by,
            history: history.collect(),
            link: self.shortener.view(self.caller, record),
        })
    }

    /// Disables a link, and refuses its exact destination for new links.
    pub async fn disable(&self, link: &str) -> Result<LinkDetail> {
        let record = self.find(link).await?;
        self.hold(&record, Destination::parse_stored(&record.url).ok()).await
    }

    /// Disables a link, but lets its destination be shortened again.
    pub async fn disable_only(&self, link: &str) -> Result<LinkDetail> {
        self.hold(&self.find(link).await?, None).await
    }

    /// Lifts the operator's own hold and any report's. Other causes still hold the link.
    pub async fn enable(&self, link: &str) -> Result<LinkDetail> {
        self.release(link, &[Cause::Operator, Cause::Report]).await
    }

    /// Takes back the owner's deletion, as after a leaked key. Other causes still hold the link.
    pub async fn undelete(&self, link: &str) -> Result<LinkDetail> {
        self.release(link, &[Cause::Owner]).await
    }

    async fn hold(&self, record: &LinkRecord, refused: Option<Destination>) -> Result<LinkDetail> {
        self.editor().hold(Hold::new(record.id, Cause::Operator, ""), refused).await?;
        self.link(&record.code).await
    }

    async fn release(&self, link: &str, causes: &[Cause]) -> Result<LinkDetail> {
        let store = self.shortener.store();
        let mut holds = store.holds(self.find(link).await?.id).await?;
        holds.retain(|hold| causes.contains(&hold.cause));
        self.editor().release_all(holds).await?;
        self.link(link).await
    }

    async fn find(&self, link: &str) -> Result<LinkRecord> {
        let absent = || {
            let mut message = format!("There is no link {link:?}.");
            if link.contains('/') && self.shortener.code_in(link).is_none() {
                let base = self.shortener.short_base();
                message += &format!(" By --short-base, short links begin with {base}/.");
            }
            Refusal::new(ErrorCode::NotFound, message).into()
        };
        self.shortener.find(link).await?.ok_or_else(absent)
    }
}
