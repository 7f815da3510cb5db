//! The little that is kept about a click.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::host::{fits_dns, is_address};

const SECONDS_PER_DAY: i64 = 86_400;

/// A day in UTC, counted from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Day(pub i64);

impl Day {
    /// The day on which `time` falls.
    pub fn of(time: Timestamp) -> Self {
        Self(time.as_second().div_euclid(SECONDS_PER_DAY))
    }

    /// The day with this date.
    pub fn from_date(date: Date) -> Self {
        Self(date.duration_since(Date::constant(1970, 1, 1)).as_secs() / SECONDS_PER_DAY)
    }

    /// Its first moment.
    pub fn start(self) -> Timestamp {
        Timestamp::from_second(self.0.saturating_mul(SECONDS_PER_DAY)).unwrap_or(Timestamp::MAX)
    }

    /// Its date.
    pub fn date(self) -> Date {
        Offset::UTC.to_datetime(self.start()).date()
    }
}

/// The site that a visitor came from: its host and nothing more.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Referrer {
    /// The browser named none.
    Direct,
    /// Something that is not a host name, or one name too many.
    Other,
    /// A host name, in lower case.
    Host(Box<str>),
}

impl Referrer {
    /// Reads a `Referer` header. An IP address might be a person's own, so it is not kept.
    pub fn parse(header: &[u8]) -> Self {
        if header.is_empty() {
            return Self::Direct;
        }
        let text = header.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let authority =
            text.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
        let host = authority.filter(|it| !it.contains('@')).and_then(|it| it.split(':').next());
        match host.map(|host| host.trim_end_matches('.')) {
            Some(host) if host.contains('.') && fits_dns(host) && !is_address(host) => {
                Self::Host(host.to_ascii_lowercase().into())
            }
            _ => Self::Other,
        }
    }

    /// Its key in statistics. A host has a dot, so it is never taken for `direct` or `other`.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Direct => "direct",
            Self::Other => "other",
            Self::Host(host) => host,
        }
    }
}

/// A two-letter country code, in upper case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Country([u8; 2]);

impl Country {
    /// Reads a proxy's country header. `XX` and `ZZ` are how proxies say that they do not know.
    pub fn parse(header: &[u8]) -> Option<Self> {
        let letters =
            <[u8; 2]>::try_from(header.trim_ascii()).ok()?.map(|b| b.to_ascii_uppercase());
        let known =
            letters.iter().all(u8::is_ascii_uppercase) && !matches!(&letters, b"XX" | b"ZZ");
        known.then_some(Self(letters))
    }

    /// The two letters.
    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl fmt::Display for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Tells apart the few URLs that one link has led to. It is stored, so how it is made never changes.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UrlDigest(pub u32);

impl UrlDigest {
    pub fn of(url: &str) -> Self {
        let digest = Sha256::digest(url);
        Self(u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
    }
}
