//! Following a short link to where it ends.

use parking_lot::Mutex;
use shorthop_domain::{
    Destination, DestinationError, ErrorCode, Refusal, Resolution, ShortPath, View, Visitor,
    host_and_parents, parse_web_url, resolve,
};
use shorthop_expander::{Answer, Chain, Expander};
use tokio::time::Instant;
use url::Url;

use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::views::{Expansion, Warnings};
use crate::{Caller, Metered, Shortener};

const MAX_HOST_BYTES: usize = 253;

/// As many redirects as browsers follow.
pub(crate) const BROWSER_REDIRECTS: usize = 20;

/// How far a chain is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopAt {
    End,
    /// The first URL that is listed or blocked, which is not contacted.
    Listed,
    /// The same, or the first that is reached after this time.
    ListedOr(Instant),
}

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
        match self.expansion(caller, url).await {
            Ok(expansion) => spent.on(Ok(expansion)),
            Err(error) => Err(error.with_allowance(self.refund(spent).await)),
        }
    }

    pub(crate) async fn follow(
        &self,
        expander: &Expander,
        url: Url,
        stop: StopAt,
    ) -> Result<Chain> {
        let failure = Mutex::new(None);
        let known = |url: &Url| {
            let (url, failure) = (url.clone(), &failure);
            async move {
                // This stays if the hop's time runs out here, which is no fault of its host.
                *failure.lock() = Some(Error::overloaded());
                let answer = self.known_answer(&url, stop).await;
                *failure.lock() = answer.as_ref().err().cloned();
                answer.unwrap_or(Some(Answer::status(503)))
            }
        };
        let chain = expander.expand_with(url, known).await.map_err(|_| Error::overloaded())?;
        failure.into_inner().map_or(Ok(chain), Err)
    }

    fn expandable(&self, text: &str) -> Result<Url, DestinationError> {
        let url = parse_web_url(text)?;
        if self.short_base().short_path(&url).is_some() || self.branded_at(&url).is_some() {
            return Ok(url);
        }
        Destination::from_url(url).map(Url::from)
    }

    async fn expansion(&self, caller: &Caller, url: Url) -> Result<Expansion> {
        let share = self.0.expansions.try_take(caller.holder()).ok_or_else(Error::overloaded)?;
        let chain = self.follow(&self.0.expander, url, StopAt::End).await?;
        drop(share);
        let pages = Vec::from_iter(pages_of(&chain));
        let policy = self.listings_for(&Vec::from_iter(pages.iter().flatten().cloned())).await?;
        let warnings = pages.iter().map(|page| Warnings {
            listed: page.as_ref().is_some_and(|page| policy.refuses(page)),
            flagged: page.as_ref().is_some_and(|page| policy.flags(page)),
        });
        Ok(Expansion::new(&chain, warnings))
    }

    async fn known_answer(&self, url: &Url, stop: StopAt) -> Result<Option<Answer>> {
        if matches!(stop, StopAt::ListedOr(deadline) if deadline <= Instant::now()) {
            return Ok(Some(Answer::status(504)));
        }
        if stop != StopAt::End
            && let Some(page) = page_at(url)
            && self.listings_for(std::slice::from_ref(&page)).await?.refuses(&page)
        {
            return Ok(Some(Answer::status(403)));
        }
        self.own_answer(url).await
    }

    /// Where the link leads, if `url` is one of ours. Its preview and its QR code stand for it.
    async fn own_answer(&self, url: &Url) -> Result<Option<Answer>> {
        let redirect =
            |url: &str| url.parse().map_or(Answer::status(200), |url| Answer::redirect(302, url));
        let domain = self.branded_at(url);
        let path = match &domain {
            Some(domain) if url.path() == "/" => {
                return Ok(domain.root_url.as_deref().map(redirect));
            }
            Some(domain) => ShortPath::parse_on(Some(&domain.name), url.path()),
            None => self.short_base().short_path(url),
        };
        let Some(path) = path else { return Ok(None) };
        let (link, query) =
            (self.store().link(&path.code()).await?, url.query().unwrap_or_default());
        let visitor = Visitor { query, ..Visitor::asking_for(View::Redirect) };
        let answer = link.as_ref().map(|link| resolve(link.as_link(), visitor, self.store().now()));
        Ok(Some(match answer.unwrap_or(Resolution::Unknown) {
            Resolution::Redirect { url, .. } | Resolution::Fallback(url) => redirect(&url),
            Resolution::Show => Answer::status(200),
            Resolution::Unknown => {
                let elsewhere = domain.as_ref().and_then(|domain| domain.not_found_url.as_deref());
                elsewhere.map_or(Answer::status(404), redirect)
            }
            Resolution::Disabled | Resolution::Expired => Answer::status(410),
        }))
    }
}

/// What each hop is judged as; `None` for a private host.
pub(crate) fn pages_of(chain: &Chain) -> impl Iterator<Item = Option<Destination>> {
    chain.hops().iter().map(|hop| page_at(hop.url()))
}

/// Browsers take names that no link may have, such as `a!b.example.com`. Such a name is
/// judged by its nearest valid parent.
fn page_at(url: &Url) -> Option<Destination> {
    match Destination::from_url(url.clone()) {
        Err(DestinationError::MalformedHost) => {
            host_and_parents(url.domain()?.trim_end_matches('.'))
                .filter(|parent| parent.len() <= MAX_HOST_BYTES)
                .find_map(|parent| Destination::parse_stored(&format!("http://{parent}/")).ok())
        }
        other => other.ok(),
    }
}
