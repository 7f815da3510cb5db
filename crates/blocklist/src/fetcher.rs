//! Gets a feed from its source, unless it is unchanged.

use std::sync::Arc;
use std::time::Duration;

use rustls::RootCertStore;

use crate::body::Body;
use crate::proxy::Proxy;
use crate::source::Place;
use crate::{Error, Feed, Source, download, file};

/// For a whole feed, redirects included.
const DEADLINE: Duration = Duration::from_secs(300);

/// Ends every validator. Raise it when feeds come to be read differently, so that stored copies are
/// read anew even if the feed is unchanged.
const READER_VERSION: &str = "\n2";

/// Reads feeds from files and URLs.
///
/// The URLs are the operator's, so they may name any address. Up to 5 redirects are followed, but
/// none from https to http. A user name and password go to the URL's own origin only.
#[derive(Clone, Debug)]
pub struct Fetcher {
    roots: Option<Arc<RootCertStore>>,
    max_bytes: u64,
    proxy: Proxy,
}

/// What a fetch found.
#[derive(Debug)]
pub enum Fetched {
    /// The copy that the validator came with is still current.
    Unchanged,
    /// A whole, readable copy.
    Changed {
        /// Its entries.
        feed: Feed,
        /// Opaque ASCII text to store with it and hand to the next fetch.
        validator: Option<String>,
    },
}

impl Fetcher {
    /// A fetcher that trusts the system's roots, and allows a feed 5 minutes and 128 MiB.
    pub fn new() -> Self {
        Self { roots: None, max_bytes: 128 << 20, proxy: Proxy::default() }
    }

    /// Trusts `roots` in place of the system's.
    #[must_use]
    pub fn with_roots(self, roots: impl Into<Arc<RootCertStore>>) -> Self {
        Self { roots: Some(roots.into()), ..self }
    }

    /// Sets the size of the largest feed that is accepted.
    #[must_use]
    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Heeds `HTTPS_PROXY` and `NO_PROXY`, whose values `variable` gives.
    #[doc(hidden)]
    #[must_use]
    pub fn with_proxy_from(self, variable: impl Fn(&str) -> Option<String>) -> Self {
        Self { proxy: Proxy::from_variables(variable), ..self }
    }

    /// Fetches and parses `source`, given the validator of the copy already held, if any.
    ///
    /// Anything short of a whole, readable feed is an error, so that the caller keeps its copy.
    pub async fn fetch(&self, source: &Source, previous: Option<&str>) -> Result<Fetched, Error> {
        let previous = previous.and_then(|validator| validator.strip_suffix(READER_VERSION));
        match (self.fetch_from(source, previous).await, source.mirror()) {
            // Errors are shown beside the first place's name.
            (Err(error), Some(mirror)) => self.fetch_from(mirror, previous).await.or(Err(error)),
            (fetched, _) => fetched,
        }
    }

    async fn fetch_from(&self, source: &Source, previous: Option<&str>) -> Result<Fetched, Error> {
        let body = tokio::time::timeout(DEADLINE, self.body(source, previous)).await;
        let Some(Body { bytes, validator }) = body.map_err(|_| Error::TimedOut(DEADLINE))?? else {
            return Ok(Fetched::Unchanged);
        };
        let feed = blocking(move || Feed::parse(&bytes)).await??;
        Ok(Fetched::Changed { feed, validator: validator.map(|it| it + READER_VERSION) })
    }

    async fn body(&self, source: &Source, previous: Option<&str>) -> Result<Option<Body>, Error> {
        let max_bytes = self.max_bytes;
        match &source.place {
            Place::File(path) => {
                let (path, previous) = (path.clone(), previous.map(str::to_owned));
                blocking(move || file::read(&path, previous.as_deref(), max_bytes)).await?
            }
            Place::Url(url) => {
                let roots = match &self.roots {
                    Some(roots) => Arc::clone(roots),
                    None => blocking(shorthop_tls::system_roots).await?,
                };
                download::get(url, previous, roots, &self.proxy, max_bytes).await
            }
        }
    }
}

impl Default for Fetcher {
    fn default() -> Self {
        Self::new()
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Interrupted)
}
