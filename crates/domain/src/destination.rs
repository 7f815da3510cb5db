//! Where a link may lead.

use std::fmt;

use jiff::Timestamp;
use url::Url;

use crate::web_url::MAX_URL_CHARS;
use crate::{Host, LinkOptions, parse_web_url};

/// An http or https URL on a public host, in the form that a browser would request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    url: Url,
    host: Host,
}

/// Why a text is not a [`Destination`]. The message is meant for whoever typed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum DestinationError {
    #[error("No URL was given.")]
    Missing,
    #[error("The URL is longer than {MAX_URL_CHARS} characters.")]
    TooLong,
    #[error("The URL contains white space; write a space as %20.")]
    WhiteSpace,
    #[error("The URL contains a control character.")]
    ControlCharacter,
    #[error("The URL's scheme must be http or https.")]
    Scheme,
    #[error("The URL lacks the colon after its scheme.")]
    MissingColon,
    #[error("The URL contains credentials (a user name or password before an @).")]
    Credentials,
    #[error("The URL is malformed: {0}.")]
    Malformed(url::ParseError),
    #[error("The URL has its scheme twice.")]
    SchemeTwice,
    #[error("That is a number, not a URL.")]
    Number,
    #[error("The host name contains a character that a domain name cannot have.")]
    HostCharacter,
    #[error("The host name is malformed: DNS could not hold it.")]
    MalformedHost,
    #[error("The host name has no dot, so it is local to one network.")]
    DotlessHost,
    #[error("The host name is private or local to one network.")]
    LocalHost,
    #[error("The IP address is private or local, not reachable from the internet.")]
    PrivateAddress,
}

impl From<url::ParseError> for DestinationError {
    fn from(error: url::ParseError) -> Self {
        match error {
            url::ParseError::IdnaError | url::ParseError::InvalidDomainCharacter => {
                Self::HostCharacter
            }
            other => Self::Malformed(other),
        }
    }
}

impl Destination {
    /// Reads a URL as a person or a program sent it.
    pub fn parse(text: &str) -> Result<Self, DestinationError> {
        Self::from_url(parse_web_url(text)?)
    }

    /// Reads a destination that was accepted before. Its encoded form may exceed the length limit.
    pub fn parse_stored(text: &str) -> Result<Self, DestinationError> {
        Self::from_url(Url::parse(text)?)
    }

    /// Accepts a URL that is already parsed.
    pub fn from_url(url: Url) -> Result<Self, DestinationError> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(DestinationError::Scheme);
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(DestinationError::Credentials);
        }
        let host = Host::from_parsed(url.host().ok_or(url::ParseError::EmptyHost)?)?;
        Ok(Self { url, host })
    }

    /// The WHATWG serialisation, which is ASCII and so fits a `Location` header.
    pub fn as_str(&self) -> &str {
        self.url.as_str()
    }

    /// The host in lower case and punycode, without a trailing dot.
    pub fn host(&self) -> &str {
        self.host.as_str()
    }

    /// Identifies "this destination, shortened by this account" (`None` for everyone without one).
    ///
    /// It covers the expiry, so that a retry finds an expiring link, and a request for a lasting one
    /// does not. The digest is stored, so how it is made never changes.
    pub fn reuse_digest(&self, account: Option<&str>, expiry: Option<Timestamp>) -> [u8; 32] {
        LinkOptions::NONE.expiring(expiry).reuse_digest(account, None, self)
    }

    /// The page that is requested: no fragment, and no trailing dot on the host.
    pub fn page(&self) -> String {
        let through_host = &self.url[..url::Position::AfterHost];
        let rest = &self.url[url::Position::AfterHost..url::Position::AfterQuery];
        [through_host.trim_end_matches('.'), rest].concat()
    }

    /// Its path, query and fragment.
    pub(crate) fn after_authority(&self) -> &str {
        &self.url[url::Position::BeforePath..]
    }
}

impl From<Destination> for Url {
    fn from(destination: Destination) -> Self {
        destination.url
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
