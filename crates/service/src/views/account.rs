//! Accounts and statistics.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use shorthop_domain::{Period, Quota, Tier};
use shorthop_ratelimit::Allowance;
use shorthop_storage::AccountRecord;

use super::Link;

/// The account that a key belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Account {
    /// The name that the operator gave it.
    #[schemars(example = &"newsletter")]
    pub name: String,
    /// Which limits it has.
    #[schemars(with = "String", extend("enum" = ["free", "team", "admin"]))]
    pub tier: Tier,
    /// When it was made.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
    /// Its limits on new links. Empty if it has none.
    pub limits: Vec<AccountLimit>,
    /// The branded domains on which it can make links.
    pub domains: Vec<String>,
}

/// A limit on new links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AccountLimit {
    /// What it is counted over. Days and months are those of the calendar, in UTC.
    #[schemars(extend("enum" = ["minute", "day", "month"]))]
    pub period: &'static str,
    /// The most links in one period.
    #[schemars(example = 600)]
    pub limit: u32,
    /// How many are left in this one.
    #[schemars(example = 598)]
    pub remaining: u32,
    /// When the next period begins.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub resets_at: Timestamp,
}

/// A link's clicks. Each list adds up to `clicks`, with those that have no detail as `unknown`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stats {
    /// Clicks by people.
    #[schemars(example = 42)]
    pub clicks: u64,
    /// Visits by bots, link previews and scripts, which are in none of the lists.
    #[schemars(example = 7)]
    pub bots: u64,
    /// By UTC day, oldest first. Days without clicks are left out.
    pub days: Vec<Count>,
    /// By referring host, busiest first; `direct` where none was named, `other` for the rest.
    pub referrers: Vec<Count>,
    /// By `desktop`, `mobile` and `tablet`.
    pub devices: Vec<Count>,
    /// By two-letter country code, if the operator has set that up.
    pub countries: Vec<Count>,
    /// By `ios`, `android`, `windows`, `macos`, `linux` and `other`.
    pub systems: Vec<Count>,
    /// By `chrome`, `safari`, `firefox`, `edge`, `samsung`, `opera` and `other`.
    pub browsers: Vec<Count>,
    /// By the URL that people were sent to, without a forwarded query. Only for a single link.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<Count>", default)]
    pub destinations: Option<Vec<Count>>,
}

/// The clicks on many links. Each list but `links` adds up to `clicks`.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct AccountStats {
    #[serde(flatten)]
    pub stats: Stats,
    /// The 100 busiest links, by short URL.
    pub links: Vec<Count>,
    /// The same links, whole.
    #[serde(skip)]
    pub busiest: Vec<Link>,
}

/// The clicks that share a day, a referrer, a device or the like.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Count {
    /// What they share.
    #[schemars(example = &"unknown")]
    pub key: String,
    /// How many there are.
    #[schemars(example = 42)]
    pub clicks: u64,
}

impl AccountLimit {
    pub(crate) fn minute(Allowance { limit, remaining, resets_at, .. }: Allowance) -> Self {
        Self { period: "minute", limit, remaining, resets_at }
    }

    pub(crate) fn quota(quota: Quota, account: &AccountRecord) -> Self {
        let period = if account.tier.period() == Some(Period::Day) { "day" } else { "month" };
        Self {
            period,
            limit: quota.limit,
            remaining: account.remaining(quota),
            resets_at: quota.resets_at,
        }
    }
}
