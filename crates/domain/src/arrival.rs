//! What the search for waves knows of a new link: neither its maker's address, nor any text.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Gives the domain whose wave a host would be part of.
#[doc(hidden)]
pub type DomainOf = fn(&str) -> Option<&str>;

/// A link that was made without a key. Its serde form is stored for an hour.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arrival {
    /// The link's id.
    pub link: i64,
    pub at_ms: i64,
    pub sender: Sender,
    /// Its domain, or else its shared host.
    pub site: Site,
    /// False on a shared or an allowed host.
    pub may_be_wave: bool,
}

/// One of 4,096 groups of clients: enough to tell three apart, while each group has a million IPv4
/// addresses.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Sender(pub u16);

/// A digest of a domain.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site([u8; 8]);

impl Arrival {
    pub fn at(&self) -> Timestamp {
        Timestamp::from_millisecond(self.at_ms).unwrap_or(Timestamp::MAX)
    }
}

impl Sender {
    /// The group of `client`. Without `salt`, a spammer could pick addresses that share one.
    pub fn of(client: &[u8], salt: i64) -> Self {
        let digest = Sha256::new().chain_update(salt.to_be_bytes()).chain_update(client).finalize();
        Self(u16::from_be_bytes([digest[0], digest[1]]) >> 4)
    }
}

impl Site {
    pub fn of(domain: &str) -> Self {
        let digest = Sha256::digest(domain);
        Self(std::array::from_fn(|at| digest[at]))
    }
}
