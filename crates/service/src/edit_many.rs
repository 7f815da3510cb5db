//! Doing one thing to many of an account's links.

use shorthop_domain::{ErrorCode, LinkState, Refusal, Scope, Tag};
use shorthop_storage::{AccountRecord, LinkRecord};

use crate::error::{Error, Result};
use crate::input::{EditRequest, Sent};
use crate::views::Link;
use crate::{Caller, Metered, Shortener};

/// The most links in one call.
const MOST_LINKS: usize = 200;

#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum ManyChange {
    Tag(Tag),
    Untag(Tag),
    Expire,
    Delete,
}

/// What a [`ManyChange`] did. After a failure that was no fault of its link, the rest are not tried.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct ManyOutcome {
    pub changed: u64,
    /// Links that were already so.
    pub unchanged: u64,
    /// Why each of the others was left as it was, after its label.
    pub refused: Vec<(String, Error)>,
}

#[doc(hidden)]
impl Shortener {
    /// Those of the caller's links that have these names, in any state.
    pub async fn own_links_named(
        &self,
        caller: &Caller,
        names: &[&str],
    ) -> Result<Metered<Vec<Link>>> {
        self.as_owner(caller, Scope::Read, |account| async move {
            let _turn = self.0.queues.lists.take(caller.holder()).await?;
            let links = self.all_owned(account, names).await?;
            Ok(links.into_iter().map(|link| self.view(caller, link)).collect())
        })
        .await
    }

    /// Changes each link as an edit or a deletion of its own would, and spends as much.
    pub async fn change_many(
        &self,
        caller: &Caller,
        names: &[&str],
        change: &ManyChange,
    ) -> Result<Metered<ManyOutcome>> {
        self.as_owner(caller, Scope::Edit, |account| async move {
            let _turn = self.0.queues.edits.take(caller.holder()).await?;
            let mut outcome = ManyOutcome::default();
            for link in self.all_owned(account, names).await? {
                match self.change_one(caller, &link, change).await {
                    Ok(true) => outcome.changed += 1,
                    Ok(false) => outcome.unchanged += 1,
                    Err(error) => {
                        let is_its_own = matches!(
                            error.code(),
                            ErrorCode::NotFound | ErrorCode::InvalidParameter
                        );
                        outcome.refused.push((link.full_code().label(), error));
                        if !is_its_own {
                            break;
                        }
                    }
                }
            }
            Ok(outcome)
        })
        .await
    }

    async fn all_owned(&self, account: &AccountRecord, names: &[&str]) -> Result<Vec<LinkRecord>> {
        if names.len() > MOST_LINKS {
            return Err(Error::invalid("link", format!("Choose at most {MOST_LINKS} links.")));
        }
        let mut links = Vec::<LinkRecord>::new();
        for name in names {
            let found = self.find(name).await?.filter(|link| link.account == Some(account.id));
            links.extend(found.filter(|link| links.iter().all(|other| other.id != link.id)));
        }
        Ok(links)
    }

    /// `false` if it was already so.
    async fn change_one(
        &self,
        caller: &Caller,
        link: &LinkRecord,
        change: &ManyChange,
    ) -> Result<bool> {
        let (now, tags) = (self.store().now(), &link.labels.tags);
        let has = |tag: &Tag| tags.iter().any(|own| own.key() == tag.key());
        let names =
            |tags: Vec<&Tag>| Sent::of(Some(Vec::from_iter(tags.iter().map(|it| it.as_str()))));
        let mut request = EditRequest::default();
        match change {
            ManyChange::Delete => return self.delete(caller, link).await.map(|()| true),
            ManyChange::Tag(tag) if has(tag) => return Ok(false),
            ManyChange::Tag(tag) => request.fields.tags = names(tags.iter().chain([tag]).collect()),
            ManyChange::Untag(tag) if !has(tag) => return Ok(false),
            ManyChange::Untag(tag) => {
                request.fields.tags =
                    names(tags.iter().filter(|it| it.key() != tag.key()).collect());
            }
            ManyChange::Expire if link.state(now) == LinkState::Expired => return Ok(false),
            ManyChange::Expire => {
                request.fields.expires_at = Sent::of(Some(now.to_string()));
                // A link cannot expire before it starts.
                let is_scheduled = link.state(now) == LinkState::Scheduled;
                request.fields.starts_at = Sent::of(is_scheduled.then_some(""));
            }
        }
        if link.held {
            return Err(Error::invalid("link", "It is disabled."));
        }
        let seen = tags.clone();
        let guard = move |link: &LinkRecord| match link.labels.tags == seen {
            true => Ok(()),
            false => {
                Err(Refusal::new(ErrorCode::InvalidParameter, "It was just changed elsewhere."))
            }
        };
        self.edit_as_owner(caller, link, request, guard).await.map(|_| true)
    }
}
