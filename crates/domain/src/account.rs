//! API keys and what each tier may create.

use std::fmt;

use jiff::Timestamp;
use rand::{CryptoRng, RngExt};
use sha2::{Digest, Sha256};

use crate::named::named_enum;
use crate::{Day, Scopes};

const KEY_PREFIX: &str = "shk_";
const KEY_BYTES: usize = 24;

named_enum! {
    /// An account's allowance.
    Tier {
        /// A number of links a day.
        Free = "free",
        /// A number of links a month.
        Team = "team",
        /// No limits, and the operator's console.
        Admin = "admin",
    }
}

/// What a tier's quota is counted over.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Day,
    Month,
}

impl Tier {
    /// The period of its quota, or `None` if it has no limits at all.
    #[doc(hidden)]
    pub fn period(self) -> Option<Period> {
        match self {
            Self::Free => Some(Period::Day),
            Self::Team => Some(Period::Month),
            Self::Admin => None,
        }
    }

    /// What its key may do.
    #[doc(hidden)]
    pub fn scopes(self) -> Scopes {
        match self {
            Self::Free | Self::Team => Scopes::OWNER,
            Self::Admin => Scopes::ALL,
        }
    }
}

/// How many links an account may create in the current period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quota {
    /// The most links in one period.
    pub limit: u32,
    /// The period's first day.
    pub start: Day,
    /// When the next period begins.
    pub resets_at: Timestamp,
}

impl Quota {
    /// `limit` links in the UTC day that holds `now`.
    pub fn daily(limit: u32, now: Timestamp) -> Self {
        let start = Day::of(now);
        Self { limit, start, resets_at: Day(start.0 + 1).start() }
    }

    /// `limit` links in the UTC calendar month that holds `now`.
    pub fn monthly(limit: u32, now: Timestamp) -> Self {
        let today = Day::of(now).date();
        let start = Day::from_date(today.first_of_month());
        Self { limit, start, resets_at: Day(start.0 + i64::from(today.days_in_month())).start() }
    }
}

/// An account's secret: `shk_` and 192 random bits in hex. It does not print by accident.
#[derive(Clone)]
pub struct ApiKey(String);

impl ApiKey {
    /// Draws a new key.
    pub fn random(rng: &mut impl CryptoRng) -> Self {
        Self(format!("{KEY_PREFIX}{}", hex::encode(rng.random::<[u8; KEY_BYTES]>())))
    }

    /// Reads a key that someone presents. `None` if it could never have been issued.
    pub fn parse(text: &str) -> Option<Self> {
        let text = crate::trim_pasted(text);
        let digits = text.strip_prefix(KEY_PREFIX)?;
        let well_formed =
            digits.len() == 2 * KEY_BYTES && digits.bytes().all(|b| b.is_ascii_hexdigit());
        well_formed.then(|| Self(text.to_owned()))
    }

    /// Whether `text` is meant as one of our keys, be it whole or not.
    #[doc(hidden)]
    pub fn has_prefix(text: &str) -> bool {
        crate::trim_pasted(text).starts_with(KEY_PREFIX)
    }

    /// All that is stored of a key. It is random throughout, so a slow hash would add nothing.
    pub fn digest(&self) -> [u8; 32] {
        Sha256::digest(&self.0).into()
    }

    /// A few digits of the digest, which tell it from an account's other keys.
    #[doc(hidden)]
    pub fn version(&self) -> String {
        Self::version_of(&self.digest())
    }

    #[doc(hidden)]
    pub fn version_of(digest: &[u8]) -> String {
        hex::encode(&digest[..digest.len().min(4)])
    }

    /// The secret itself, to show once to its holder.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ApiKey(..)")
    }
}
