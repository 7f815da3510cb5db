//! Redirect chains.

use schemars::JsonSchema;
use serde::Serialize;
use shorthop_expander::{Chain, HopError};

/// Where a link leads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Expansion {
    /// The URL that was asked about, normalised.
    #[schemars(example = &"https://go.example.org/k7m2p")]
    pub url: String,
    /// The last URL of the chain.
    #[schemars(example = &"https://example.com/a/long/path")]
    pub final_url: String,
    /// Each step, beginning with the URL that was asked about.
    #[schemars(length(min = 1, max = 11))]
    pub hops: Vec<Hop>,
    /// How many redirects were followed.
    #[schemars(range(max = 10), example = 1)]
    pub redirects: u32,
    /// Whether the last URL answered with a status below 400.
    pub reached: bool,
    /// Whether the last domain is on the phishing and malware blocklist. False is no promise of
    /// safety.
    #[schemars(example = false)]
    pub flagged: bool,
    /// Present, and true, if the last hop redirects too and was not followed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// Whether the last hop is unreachable because its time ran out.
    #[doc(hidden)]
    #[serde(skip)]
    pub timed_out: bool,
    /// The scheme of where the last hop sends a browser, if that is not on the web.
    #[doc(hidden)]
    #[serde(skip)]
    pub onward_scheme: Option<String>,
}

/// One step of a redirect chain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hop {
    /// The URL of this step.
    #[schemars(example = &"https://go.example.org/k7m2p")]
    pub url: String,
    /// The HTTP status that it answered with, or 0 if there is an error.
    #[schemars(example = 302)]
    pub status: u16,
    /// Why it could not be followed: no answer in 5 seconds, a private address, or a port other
    /// than 80 and 443.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String", extend("enum" = ["unreachable", "blocked_address", "unsupported_port"]))]
    pub error: Option<&'static str>,
    /// Present, and true, if this URL is on the blocklist or has been blocked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub listed: bool,
}

/// What the safety policy says of one hop.
pub(crate) struct Warnings {
    pub(crate) listed: bool,
    /// Whether a chain that ends there is flagged.
    pub(crate) flagged: bool,
}

impl Expansion {
    pub(crate) fn new(chain: &Chain, warnings: impl Iterator<Item = Warnings>) -> Self {
        let (mut hops, mut flagged) = (Vec::new(), false);
        for (hop, warnings) in chain.hops().iter().zip(warnings) {
            let error = hop.error().map(|error| match error {
                HopError::BlockedAddress => "blocked_address",
                HopError::UnsupportedPort => "unsupported_port",
                _ => "unreachable",
            });
            let url = hop.spelling();
            hops.push(Hop { url, status: hop.status(), error, listed: warnings.listed });
            flagged = warnings.flagged;
            // Visitors are shown this page, so a `Refresh` to a harmless one must not clear it.
            if flagged && !hop.is_redirect() {
                break;
            }
        }
        let url_of = |hop: Option<&Hop>| hop.map(|hop| hop.url.clone()).unwrap_or_default();
        let is_whole = hops.len() == chain.hops().len();
        Self {
            url: url_of(hops.first()),
            final_url: url_of(hops.last()),
            redirects: hops.len().saturating_sub(1) as u32,
            reached: hops.last().is_some_and(|hop| hop.error.is_none() && hop.status < 400),
            flagged,
            truncated: is_whole && chain.truncated(),
            timed_out: is_whole && chain.timed_out(),
            onward_scheme: chain.onward_scheme().filter(|_| is_whole).map(str::to_owned),
            hops,
        }
    }
}
