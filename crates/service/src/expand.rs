//! Following a short link to where it ends.

use std::sync::OnceLock;

use shorthop_domain::{
    Destination, DestinationError, ErrorCode, Refusal, Resolution, Visitor, parse_web_url, resolve,
};
use shorthop_expander::{Answer, Chain};
use url::Url;

use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::views::Expansion;
use crate::{Caller, Metered, Shortener};

impl Shortener {
    /// Follows the redirects from `url`, which may be anyone's short link. This is never a click.
    pub async fn expand(&self, caller: &Caller, url: &str) -> Result<Metered<Expansion>> {
        let url = self.expandable(url).map_err(|error| match error {
            DestinationError::Missing => {
                Refusal::new(ErrorCode::InvalidUrl, error.to_string()).on("url")
            }
            other => other.into(),
        })?;
        let spent = self.spend(caller, Activity::Expand).await?;
        match self.expansion(url).await {
            Ok(expansion) => spent.on(Ok(expansion)),
            Err(error) => Err(error.with_allowance(self.refund(spent).await)),
        }
    }

    pub(crate) async fn follow(&self, url: Url) -> Result<Chain> {
        let failure = OnceLock::new();
        let own_links = |url: &Url| {
            let (url, failure) = (url.clone(), &failure);
            async move {
                self.answer_for(&url).await.unwrap_or_else(|error| {
                    failure.set(error).ok();
                    Some(Answer::status(503))
                })
            }
        };
        let chain =
            self.0.expander.expand_with(url, own_links).await.map_err(|_| Error::overloaded())?;
        failure.into_inner().map_or(Ok(chain), Err)
    }

    fn expandable(&self, text: &str) -> Result<Url, DestinationError> {
        let url = parse_web_url(text)?;
        if self.short_base().short_path(&url).is_some() {
            return Ok(url);
        }
        Destination::from_url(url).map(Url::from)
    }

    async fn expansion(&self, url: Url) -> Result<Expansion> {
        let chain = self.follow(url).await?;
        let flagged = match last_page(&chain) {
            Some(end) => self.policy_for([&end]).await?.flags(&end),
            None => false,
        };
        Ok(Expansion::new(&chain, flagged))
    }

    /// What the short-link host would answer, if `url` is one of its links.
    async fn answer_for(&self, url: &Url) -> Result<Option<Answer>> {
        let Some(path) = self.short_base().short_path(url) else { return Ok(None) };
        let Some(link) = self.store().link(&path.code()).await? else {
            return Ok(Some(Answer::status(404)));
        };
        let visitor = Visitor::asking_for(path.view());
        Ok(Some(match resolve(link.as_link(), visitor, self.store().now()) {
            Resolution::Redirect(url) => {
                url.parse().map_or(Answer::status(200), |url| Answer::redirect(302, url))
            }
            Resolution::Show => Answer::status(200),
            Resolution::Disabled | Resolution::Expired => Answer::status(410),
        }))
    }
}

/// Where a chain ends, if that is public.
pub(crate) fn last_page(chain: &Chain) -> Option<Destination> {
    Destination::from_url(chain.final_url().clone()).ok()
}
