//! What changes how a link behaves, as one value.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Destination, DomainName};

/// A link's options. They are part of its identity: other options make another link.
///
/// The serde form is stored and exported. It leaves out the expiry, which has a column of its own,
/// and must leave out every option that is not set.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinkOptions {
    /// When the link stops redirecting.
    #[serde(skip)]
    pub expires_at: Option<Timestamp>,
}

/// Options that a newer version wrote. Ignoring them could publish a link that they close.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has options that only a newer Shorthop can read")]
pub struct UnknownOptions;

/// The column holds `{"1": {…}}`. A new option needs no new number; a changed meaning does.
#[derive(Serialize, Deserialize)]
enum Versioned<T> {
    #[serde(rename = "1")]
    First(T),
}

impl LinkOptions {
    /// Those of a plain link.
    pub const NONE: Self = Self { expires_at: None };

    /// The same options with another expiry.
    #[must_use]
    pub fn expiring(mut self, at: Option<Timestamp>) -> Self {
        self.expires_at = at;
        self
    }

    /// The URLs among the options, each with the name of its field. Whatever is given here passes
    /// every check and sweep that the link's destination does.
    pub fn urls(&self) -> impl Iterator<Item = (&'static str, &str)> {
        std::iter::empty()
    }

    /// Whether nothing is set, the expiry aside.
    pub fn is_only_expiry(&self) -> bool {
        *self == Self::NONE.expiring(self.expires_at)
    }

    /// What is stored besides the expiry; `None` for nearly every link.
    pub fn to_column(&self) -> Option<String> {
        let encode = || serde_json::to_string(&Versioned::First(self));
        (!self.is_only_expiry()).then(|| encode().expect("options are plain data"))
    }

    /// Reads what was stored.
    pub fn from_columns(
        expires_at: Option<Timestamp>,
        column: Option<&str>,
    ) -> Result<Self, UnknownOptions> {
        let stored = column.map_or(Ok(Versioned::First(Self::NONE)), serde_json::from_str);
        let Versioned::First(options) = stored.map_err(|_| UnknownOptions)?;
        Ok(options.expiring(expires_at))
    }

    /// Whether someone who asks for these options under a taken ending has what they asked for.
    /// Asking for no expiry is met by any.
    pub fn are_met_by(&self, existing: &Self) -> bool {
        self.clone().expiring(self.expires_at.or(existing.expires_at)) == *existing
    }

    /// Identifies "this destination with these options, shortened by this account on this
    /// domain".
    ///
    /// The digest is stored, so how it is made never changes.
    pub fn reuse_digest(
        &self,
        account: Option<&str>,
        domain: Option<&DomainName>,
        destination: &Destination,
    ) -> [u8; 32] {
        let mut digest = Sha256::new().chain_update(account.unwrap_or_default()).chain_update([0]);
        let expiry = self.expires_at.map(|expiry| expiry.as_millisecond().to_string());
        let domain = domain.map(|domain| format!("@{domain}"));
        for part in expiry.into_iter().chain(self.to_column()).chain(domain) {
            digest.update(part);
            digest.update([0]);
        }
        digest.chain_update(destination.as_str()).finalize().into()
    }
}
