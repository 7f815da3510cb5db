//! Public host names and addresses.

use std::fmt;

use crate::{DestinationError, is_public, trim_pasted};

const LOCAL_ZONES: [&str; 5] = ["localhost", "local", "internal", "lan", "home.arpa"];

/// A public host: lower case, punycode, no trailing dot, and IPv6 in brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host(String);

impl Host {
    /// Reads a host as typed. A leading `*.` is dropped, since rules cover subdomains anyway.
    pub fn parse(text: &str) -> Result<Self, DestinationError> {
        let text = trim_pasted(text);
        let text = text.strip_prefix("*.").unwrap_or(text);
        match text.parse() {
            Ok(v6) => Self::from_parsed(url::Host::<&str>::Ipv6(v6)),
            Err(_) => Self::from_parsed(url::Host::parse(text)?),
        }
    }

    /// The normalised form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn from_parsed(host: url::Host<impl AsRef<str>>) -> Result<Self, DestinationError> {
        match host {
            url::Host::Domain(name) => Self::from_name(name.as_ref()),
            url::Host::Ipv4(v4) if is_public(v4.into()) => Ok(Self(host.to_string())),
            url::Host::Ipv6(v6) if is_public(v6.into()) => Ok(Self(host.to_string())),
            _ => Err(DestinationError::PrivateAddress),
        }
    }

    fn from_name(name: &str) -> Result<Self, DestinationError> {
        let name = name.strip_suffix('.').unwrap_or(name);
        if !fits_dns(name) {
            Err(DestinationError::MalformedHost)
        } else if host_and_parents(name).any(|zone| LOCAL_ZONES.contains(&zone)) {
            Err(DestinationError::LocalHost)
        } else if !name.contains('.') {
            Err(DestinationError::DotlessHost)
        } else {
            Ok(Self(name.to_owned()))
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `a.example.com`, `example.com` and `com`, in that order. An IP address has no parents.
pub fn host_and_parents(host: &str) -> impl Iterator<Item = &str> {
    let has_parents = !is_address(host);
    std::iter::successors(Some(host), move |host| {
        host.split_once('.').map(|(_, parent)| parent).filter(|_| has_parents)
    })
}

pub(crate) fn fits_dns(name: &str) -> bool {
    let fits = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_')
    };
    name.len() <= 253 && name.split('.').all(fits)
}

/// No top-level domain is a number, so the last label tells a normalised address from a name.
pub(crate) fn is_address(host: &str) -> bool {
    host.starts_with('[')
        || host.bytes().rev().take_while(|&b| b != b'.').all(|b| b.is_ascii_digit())
}
