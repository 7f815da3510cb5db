//! What a delivery tells. The sender makes the body of it, since only a server knows its address.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shorthop_domain::{DomainName, LinkLabels, LinkOptions};

use crate::{LinkId, LinkRecord};

/// The serde form is stored.
#[doc(hidden)]
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    /// As it was when the change was committed.
    Link(Box<LinkSnapshot>),
    /// Each link's domain, its code, and its clicks since the last message.
    Clicks(Vec<(Option<DomainName>, String, u64)>),
    Test,
}

#[doc(hidden)]
#[derive(Debug, Serialize, Deserialize)]
pub struct LinkSnapshot {
    id: LinkId,
    code: String,
    domain: Option<DomainName>,
    url: String,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    held: bool,
    clicks: u64,
    options: LinkOptions,
    labels: LinkLabels,
}

impl From<LinkRecord> for LinkSnapshot {
    fn from(link: LinkRecord) -> Self {
        let LinkRecord {
            id,
            code,
            domain,
            url,
            created_at,
            expires_at,
            held,
            clicks,
            options,
            labels,
            account: _,
        } = link;
        Self { id, code, domain, url, created_at, expires_at, held, clicks, options, labels }
    }
}

#[doc(hidden)]
impl From<LinkSnapshot> for LinkRecord {
    fn from(link: LinkSnapshot) -> Self {
        let LinkSnapshot {
            id,
            code,
            domain,
            url,
            created_at,
            expires_at,
            held,
            clicks,
            options,
            labels,
        } = link;
        let options = options.expiring(expires_at);
        Self {
            id,
            code,
            domain,
            url,
            created_at,
            expires_at,
            held,
            clicks,
            options,
            labels,
            account: None,
        }
    }
}
