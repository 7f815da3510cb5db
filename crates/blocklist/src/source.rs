//! Where a feed comes from.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use sha2::{Digest, Sha256};
use url::Url;

use crate::Error;

const PHISHING: &str = "https://raw.githubusercontent.com/hagezi/dns-blocklists/main/wildcard/tif.medium-onlydomains.txt";
/// The publisher's own copy, for the days when the first address is down.
const PHISHING_MIRROR: &str = "https://gitlab.com/hagezi/mirror/-/raw/main/dns-blocklists/wildcard/tif.medium-onlydomains.txt";
const MALWARE: &str =
    "https://malware-filter.gitlab.io/malware-filter/urlhaus-filter-domains-online.txt";

/// An http(s) URL or a file path, parsed from text.
///
/// Feed URLs often hold a key, so one prints as its origin and the start of its [id](Self::id).
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Source {
    pub(crate) place: Place,
    mirror: Option<Box<Self>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Url(Url),
    File(PathBuf),
}

impl Source {
    /// HaGeZi's medium threat feed (GPL-3.0) and malware-filter's URLhaus list (CC0 or MIT).
    pub fn defaults() -> Vec<Self> {
        [PHISHING, MALWARE].map(|url| url.parse().expect("the defaults are URLs")).into()
    }

    /// Gives the feed a second place, which is tried when the first fails.
    #[doc(hidden)]
    #[must_use]
    pub fn with_mirror(self, mirror: Self) -> Self {
        Self { mirror: Some(Box::new(mirror)), ..self }
    }

    /// The feed's second place.
    #[doc(hidden)]
    pub fn mirror(&self) -> Option<&Self> {
        self.mirror.as_deref()
    }

    /// Whether this is a file, which needs no network.
    pub fn is_local(&self) -> bool {
        matches!(self.place, Place::File(_))
    }

    /// A name to store the feed under: the SHA-256 of the URL or absolute path, in hex.
    pub fn id(&self) -> String {
        hex::encode(match &self.place {
            Place::Url(url) => Sha256::digest(url.as_str()),
            Place::File(path) => Sha256::digest(path.as_os_str().as_encoded_bytes()),
        })
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let scheme = text.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
        // A mistyped URL must not pass for a path, because paths are printed in full.
        if !text.contains("://") && !matches!(scheme.as_deref(), Some("http" | "https")) {
            return std::path::absolute(text)
                .map(|path| Self { place: Place::File(path), mirror: None })
                .map_err(invalid);
        }
        let mut url = Url::parse(text).map_err(invalid)?;
        url.set_fragment(None);
        let mirror = (url.as_str() == PHISHING).then(|| PHISHING_MIRROR.parse()).transpose()?;
        let place = match url.scheme() {
            "http" | "https" => Place::Url(url),
            "file" => Place::File(url.to_file_path().map_err(|()| invalid("not a local file"))?),
            other => return Err(invalid(format_args!("the scheme is {other}"))),
        };
        Ok(Self { place, mirror: mirror.map(Box::new) })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Url(url) => {
                write!(f, "{} ({:.8})", url.origin().ascii_serialization(), self.id())
            }
            Place::File(path) => path.display().fmt(f),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}

fn invalid(cause: impl fmt::Display) -> Error {
    Error::InvalidSource(cause.to_string())
}
