//! Which URLs a rule covers.

use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::rule::{PAGE_KEY, page_key};
use crate::{Destination, DestinationError, Subject, trim_pasted};

const PREFIX_KEY: &str = "prefix:";
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

/// A [`Subject`], or one of the wider things that only a block can name.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// A host or a top-level domain, with all that is under it.
    Domain(String),
    /// One page, whatever its fragment.
    Page(Destination),
    /// Every URL that begins so, whatever its scheme and port, and with or without `www.`.
    Prefix(Destination),
}

impl Coverage {
    /// The most bytes in a prefix's [key](Self::key), which has to fit an index entry.
    pub const MAX_KEY_BYTES: usize = 2000;

    /// Reads a prefix as typed. A `*` at its end says the same again, and is dropped.
    pub fn prefix(text: &str) -> Result<Self, DestinationError> {
        Destination::parse(trim_pasted(text).trim_end_matches('*')).map(Self::Prefix)
    }

    /// Reads `top`, `.top` or `*.top`.
    pub fn top_level_domain(text: &str) -> Option<Self> {
        let label = trim_pasted(text).trim_start_matches('*').trim_matches('.');
        let host = crate::Host::parse(&format!("any.{label}")).ok()?;
        let label = host.as_str().strip_prefix("any.").filter(|label| !label.contains('.'))?;
        Some(Self::Domain(label.to_owned()))
    }

    /// Reads what [`Display`](fmt::Display) wrote. A stored URL may be longer than a typed one.
    pub fn from_stored(text: &str, is_prefix: bool) -> Option<Self> {
        match Destination::parse_stored(text) {
            Ok(url) if is_prefix => {
                Some(Self::Prefix(url)).filter(|it| it.key().len() <= Self::MAX_KEY_BYTES)
            }
            Ok(url) => Some(Self::Page(url)),
            Err(_) if is_prefix => None,
            Err(_) => {
                let subject = text.parse::<Subject>().ok();
                subject.as_ref().map(Self::from).or_else(|| Self::top_level_domain(text))
            }
        }
    }

    /// The domain that all of its URLs are on or under.
    pub fn domain(&self) -> &str {
        match self {
            Self::Domain(name) => name,
            Self::Page(url) => url.host(),
            Self::Prefix(url) => site(url.host()),
        }
    }

    /// What tells it from others. For a [`Subject`], that is its own key.
    pub fn key(&self) -> String {
        match self {
            Self::Domain(name) => name.clone(),
            Self::Page(url) => page_key(url),
            Self::Prefix(url) => prefix_key(url),
        }
    }

    /// Whether `key` is a page's.
    pub fn is_of_page(key: &str) -> bool {
        key.starts_with(PAGE_KEY)
    }

    /// The host and what follows it, if `key` is a prefix's.
    pub fn prefix_in(key: &str) -> Option<&str> {
        key.strip_prefix(PREFIX_KEY)
    }
}

impl From<&Subject> for Coverage {
    fn from(subject: &Subject) -> Self {
        match subject {
            Subject::Host(host) => Self::Domain(host.to_string()),
            Subject::Page(url) => Self::Page(url.clone()),
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Domain(name) => f.write_str(name),
            Self::Page(url) => f.write_str(&url.page()),
            Self::Prefix(url) => url.fmt(f),
        }
    }
}

/// A prefix covers the URLs whose key begins with its own. Escapes are made alike, since `%65vil`
/// is `evil` to most servers.
pub(crate) fn prefix_key(url: &Destination) -> String {
    let rest = Vec::from_iter(percent_decode_str(url.after_authority()));
    format!("{PREFIX_KEY}{}{}", site(url.host()), percent_encode(&rest, ESCAPED))
}

/// `host` without a leading `www.`, unless that is its own name, as in `www.com`.
pub(crate) fn site(host: &str) -> &str {
    host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host)
}
