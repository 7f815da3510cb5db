//! The name of a branded domain: a short domain besides the instance's own.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::host::fits_dns;
use crate::{BaseUrl, parse_web_url};

/// A DNS name in lower case and punycode, without a trailing dot.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct DomainName(String);

/// Why a text is not a [`DomainName`].
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DomainNameError {
    #[error("A domain is a name with a dot in it, such as go.example.org.")]
    Malformed,
    #[error("A domain is a name, not an IP address.")]
    Address,
    #[error("A domain has no port, path or query.")]
    MoreThanHost,
    #[error("A domain cannot be a wildcard; add each name.")]
    Wildcard,
}

impl DomainName {
    /// The most bytes in one.
    pub const MAX_BYTES: usize = 253;

    /// Reads a name as it is typed, or as a browser's address bar gives it.
    pub fn parse(text: &str) -> Result<Self, DomainNameError> {
        if text.contains('*') {
            return Err(DomainNameError::Wildcard);
        }
        let url = parse_web_url(text).map_err(|_| DomainNameError::Malformed)?;
        if url.domain().is_none() {
            return Err(DomainNameError::Address);
        }
        if &url[url::Position::AfterHost..] != "/" {
            return Err(DomainNameError::MoreThanHost);
        }
        Self::of(&url).ok_or(DomainNameError::Malformed)
    }

    /// The host of `url`, if it could be a branded domain.
    pub fn of(url: &Url) -> Option<Self> {
        let name = url.domain()?;
        let name = name.strip_suffix('.').unwrap_or(name);
        (fits_dns(name) && name.contains('.')).then(|| Self(name.to_owned()))
    }

    /// Takes a name that was read before.
    pub fn from_stored(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name in the value of a `Host` header, in the case that it was sent.
    pub fn in_authority(authority: &str) -> &str {
        let name = authority.split_once(':').map_or(authority, |(name, _port)| name);
        name.strip_suffix('.').unwrap_or(name)
    }

    /// What its short links begin with, on the instance whose own begin with `short_base`.
    pub fn origin(&self, short_base: &BaseUrl) -> String {
        format!("{}://{self}", short_base.scheme())
    }
}

impl fmt::Display for DomainName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Borrow<str> for DomainName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl FromStr for DomainName {
    type Err = DomainNameError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text)
    }
}

impl TryFrom<String> for DomainName {
    type Error = DomainNameError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text)
    }
}
