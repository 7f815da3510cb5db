//! The walk from hop to hop, and the bounds on it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, future, io};

use rustls::RootCertStore;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Semaphore;
use url::Url;

use crate::connector::Connector;
use crate::{Answer, Chain, Hop, HopError, dial, exchange, lookup};

const MAX_EXPANSIONS: usize = 128;
const MAX_REDIRECTS: usize = 10;
const HOP_TIMEOUT: Duration = Duration::from_secs(5);

/// Follows redirect chains. Clones share one bound on concurrent expansions.
#[derive(Clone)]
pub struct Expander {
    connector: Connector,
    hop_timeout: Duration,
    slots: Arc<Semaphore>,
}

/// As many expansions as are allowed at once are already running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("too many links are being expanded at once")]
pub struct Busy;

impl Expander {
    /// An expander with the system's resolver and trust roots. The roots are read on first use.
    pub fn new() -> Self {
        Self {
            connector: Connector::system(),
            hop_timeout: HOP_TIMEOUT,
            slots: Arc::new(Semaphore::new(MAX_EXPANSIONS)),
        }
    }

    /// Looks names up with `resolve`. Its answers are checked like any others.
    #[must_use]
    pub fn with_resolver<F>(mut self, resolve: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = io::Result<Vec<IpAddr>>> + Send + 'static,
    {
        self.connector.resolver = lookup::boxed(resolve);
        self
    }

    /// Opens connections with `dial`, which is only ever handed addresses that passed the check.
    #[must_use]
    pub fn with_dialler<F, S>(
        mut self,
        dial: impl Fn(SocketAddr) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = io::Result<S>> + Send + 'static,
        S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
    {
        self.connector.dialler = dial::boxed(dial);
        self
    }

    /// Trusts `roots` in place of the system's.
    #[must_use]
    pub fn with_roots(mut self, roots: impl Into<Arc<RootCertStore>>) -> Self {
        self.connector.trust(roots.into());
        self
    }

    /// Sets the time one hop has for DNS, connecting, TLS and headers together.
    #[must_use]
    pub fn with_hop_timeout(mut self, timeout: Duration) -> Self {
        self.hop_timeout = timeout;
        self
    }

    /// Follows `url` to the end of its chain. Dropping the future closes its connections.
    pub async fn expand(&self, url: Url) -> Result<Chain, Busy> {
        self.expand_with(url, |_| future::ready(None)).await
    }

    /// Like [`expand`](Self::expand), but asks `known` first at every hop, within the hop's time.
    ///
    /// A URL that `known` answers is neither checked nor contacted, so it may be on `localhost`.
    pub async fn expand_with<F>(
        &self,
        mut url: Url,
        known: impl Fn(&Url) -> F + Send + Sync,
    ) -> Result<Chain, Busy>
    where
        F: Future<Output = Option<Answer>> + Send,
    {
        let _slot = self.slots.try_acquire().map_err(|_| Busy)?;
        let mut hops = Vec::new();
        loop {
            // These fail only on a URL that cannot hold credentials.
            let _ = (url.set_password(None), url.set_username(""));
            let visit = async {
                match known(&url).await {
                    Some(answer) => Ok(answer),
                    None => exchange::ask(self.connector.connect(&url).await?, &url).await,
                }
            };
            let answer = tokio::time::timeout(self.hop_timeout, visit).await;
            let (outcome, mut next) = match answer.unwrap_or(Err(HopError::Unreachable)) {
                Ok(Answer { status, next }) => (Ok(status), next),
                Err(error) => (Err(error), None),
            };
            // As in a browser, a fragment lasts until a redirect brings its own.
            if let Some(next) = next.as_mut().filter(|next| next.fragment().is_none()) {
                next.set_fragment(url.fragment());
            }
            hops.push(Hop { url, outcome });
            match next {
                Some(next) if hops.len() <= MAX_REDIRECTS => url = next,
                unfollowed => return Ok(Chain { hops, truncated: unfollowed.is_some() }),
            }
        }
    }
}

impl Default for Expander {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Expander {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Expander").field("hop_timeout", &self.hop_timeout).finish_non_exhaustive()
    }
}
