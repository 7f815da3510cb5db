//! The public addresses of an instance.

use std::fmt;
use std::str::FromStr;

use url::Url;

use crate::host::fits_dns;
use crate::{DestinationError, DomainName, ShortPath, parse_web_url};

/// An address that paths are appended to, such as `https://sho.example.org`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaseUrl(Url);

/// Why a text is not a [`BaseUrl`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BaseUrlError {
    /// It is not an http or https URL.
    #[error(transparent)]
    Url(#[from] DestinationError),
    /// Nothing could be appended to it.
    #[error("A base address cannot have a query or a fragment.")]
    QueryOrFragment,
    /// It is a list.
    #[error("A base address is one URL, not a list.")]
    Several,
    /// It holds a wildcard, a placeholder or a quote that a shell or a template left behind.
    #[error("A base address cannot contain the character {0}.")]
    Character(char),
}

impl BaseUrl {
    /// The address, with no trailing slash.
    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    /// Scheme, host and port, as a browser sends them in `Origin`.
    pub fn origin(&self) -> &str {
        &self.0[..url::Position::BeforePath]
    }

    /// Host and port, as a browser sends them in `Host`.
    pub fn authority(&self) -> &str {
        &self.0[url::Position::BeforeHost..url::Position::BeforePath]
    }

    #[doc(hidden)]
    pub fn scheme(&self) -> &str {
        self.0.scheme()
    }

    /// Whether it is this machine under one of its usual names.
    #[doc(hidden)]
    pub fn is_loopback(&self) -> bool {
        matches!(self.0.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    }

    /// Its host, unless that is an IP address or has no dot.
    #[doc(hidden)]
    pub fn domain_name(&self) -> Option<DomainName> {
        DomainName::of(&self.0)
    }

    /// The link that `url` names, if it is a short link under this address, in either scheme.
    pub fn short_path<'a>(&self, url: &'a Url) -> Option<ShortPath<'a>> {
        (host_and_port(url) == host_and_port(&self.0)).then(|| self.path_under(url))?
    }

    /// [`Self::short_path`], also with `www.` added or left out, which often leads here too.
    #[doc(hidden)]
    pub fn short_path_ignoring_www<'a>(&self, url: &'a Url) -> Option<ShortPath<'a>> {
        let [theirs, ours] = [url, &self.0]
            .map(host_and_port)
            .map(|(host, port)| (host.map(|host| host.trim_start_matches("www.")), port));
        (theirs == ours).then(|| self.path_under(url))?
    }

    fn path_under<'a>(&self, url: &'a Url) -> Option<ShortPath<'a>> {
        let path = url.path().strip_prefix(self.0.path().trim_end_matches('/'))?;
        ShortPath::parse(path).filter(|path| !path.is_reserved())
    }
}

fn host_and_port(url: &Url) -> (Option<&str>, Option<u16>) {
    let host = url.host_str().map(|host| host.trim_end_matches('.'));
    (host, url.port().filter(|port| !matches!(port, 80 | 443)))
}

impl FromStr for BaseUrl {
    type Err = BaseUrlError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address = text.split_once("://").map_or(text, |(_, rest)| rest);
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        if host.contains([',', ';', '|']) || address.contains("://") {
            return Err(BaseUrlError::Several);
        }
        let stray = host.chars().find(|c| "*{}$<>\"'`".contains(*c));
        if let Some(stray) = stray.or(path.contains('{').then_some('{')) {
            return Err(BaseUrlError::Character(stray));
        }
        let url = parse_web_url(text)?;
        if url.domain().is_some_and(|name| !fits_dns(name.strip_suffix('.').unwrap_or(name))) {
            return Err(DestinationError::MalformedHost.into());
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(BaseUrlError::QueryOrFragment);
        }
        Ok(Self(url))
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
