//! Branded domains, as the operator sees them.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

/// A short domain besides the instance's own.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Domain {
    /// Its name, in lower case and punycode.
    #[schemars(example = &"go.example.com")]
    pub host: String,
    /// The account that may make links there, besides admins.
    pub account: Option<String>,
    /// Where `/` leads; null for the website.
    pub root: Option<String>,
    /// Where an unknown code leads; null for a page that says so.
    pub not_found: Option<String>,
    /// How many links it has, in any state.
    pub links: u64,
    /// When it was added.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
    /// Null until a certificate is ordered, which takes `--acme on`.
    pub certificate: Option<Certificate>,
}

/// How a domain's certificate stands.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Certificate {
    /// When it runs out; null until one is issued.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expires_at: Option<Timestamp>,
    /// Why the last order failed, if it did.
    pub error: Option<String>,
    /// The earliest time of the next order.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub next_order_at: Timestamp,
}

/// One page of the branded domains.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DomainPage {
    /// Up to 100, by name.
    pub domains: Vec<Domain>,
    /// The `cursor` of the next page; null on the last.
    pub next_cursor: Option<String>,
}
