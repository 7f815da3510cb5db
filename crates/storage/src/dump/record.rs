//! What lasts in a database, free of row ids.
//!
//! The serde form of these types is the export format, so a name here never changes, and a new
//! field needs a default and a mention in [`Contents`](super::Contents).
#![allow(missing_docs, reason = "the fields are the columns, which the migrations explain")]

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use shorthop_domain::{
    Action, Actor, Agent, Browser, Cause, Code, Destination, DomainName, Host, LinkLabels,
    LinkOptions, RuleKind, Subscription, System, Tier, UrlDigest, Via,
};

use crate::{KeyRecord, MemberRecord, WaveRecord};

/// Low enough for the sum over all of an account's links to fit its column.
const MOST_IN_A_DAY: u64 = 1 << 40;
const TOO_LARGE: &str = "a count is too large";

/// One thing that lasts. Holds, events, clicks and reports belong to the link before them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Record {
    Account(Account),
    Rule(Rule),
    MonitoringSince(Timestamp),
    Uptime(Uptime),
    Link(Link),
    Hold(Hold),
    Event(Event),
    Clicks(Clicks),
    Report(Report),
    /// One that is held.
    #[doc(hidden)]
    Wave(WaveRecord),
    #[doc(hidden)]
    Domain(Domain),
    #[doc(hidden)]
    Software(Software),
}

/// A branded domain. It comes after its account and before its links.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domain {
    pub host: DomainName,
    pub account: Option<String>,
    pub root: Option<String>,
    pub not_found: Option<String>,
    pub created_at: Timestamp,
}

/// An account, with what it has used of its allowance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Account {
    pub name: String,
    pub tier: Tier,
    /// In hex; `None` once revoked.
    pub key_digest: Option<String>,
    pub created_at: Timestamp,
    pub period_start: Date,
    pub period_links: u64,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspended_at: Option<Timestamp>,
    /// Those besides the main one. They, the members and the webhooks arrive with the account or
    /// not at all, so that a repeated restore brings back none that was removed.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<KeyRecord>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberRecord>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub webhooks: Vec<Subscription>,
}

/// A block or an allow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rule {
    pub kind: RuleKind,
    pub subject: String,
    pub created_at: Timestamp,
    /// Whether it covers every URL that begins with its subject.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prefix: bool,
}

/// One day of the status monitor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Uptime {
    pub day: Date,
    pub up_minutes: u64,
    pub last_minute: Timestamp,
}

/// A link and its totals.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    pub code: String,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<DomainName>,
    pub url: String,
    pub created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    /// The owner's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// Whether asking for the same link again gives this one.
    pub reusable: bool,
    pub clicks: u64,
    pub bots: u64,
    /// Its options other than the expiry.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "LinkOptions::is_only_expiry")]
    pub options: LinkOptions,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "LinkLabels::is_empty")]
    pub labels: LinkLabels,
    /// The other hosts that it was found to lead to.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
}

impl Link {
    /// Its code together with its domain.
    #[doc(hidden)]
    pub fn full_code(&self) -> Code {
        Code::from_stored(self.domain.as_ref(), &self.code)
    }

    #[doc(hidden)]
    pub fn all_options(&self) -> LinkOptions {
        self.options.clone().expiring(self.expires_at)
    }
}

/// One reason why a link is disabled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hold {
    pub cause: Cause,
    pub subject: String,
    pub refuses: Option<String>,
    pub created_at: Timestamp,
}

/// An entry in a link's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    pub action: Action,
    pub cause: Cause,
    pub detail: String,
    pub created_at: Timestamp,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<Actor>,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
}

/// A link's visits of one kind on one day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Clicks {
    pub day: Date,
    pub referrer: String,
    pub agent: Agent,
    pub country: String,
    pub count: u64,
}

/// People's clicks on one day that led to one of a link's URLs, by system and again by browser.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Software {
    pub day: Date,
    pub destination: UrlDigest,
    pub systems: BTreeMap<System, u64>,
    pub browsers: BTreeMap<Browser, u64>,
}

/// An abuse report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub url: String,
    pub reason: String,
    pub created_at: Timestamp,
    pub finding: Option<String>,
    pub dismissed_at: Option<Timestamp>,
}

impl Record {
    /// Whether it belongs to the link before it.
    pub fn is_attached(&self) -> bool {
        matches!(
            self,
            Self::Hold(_) | Self::Event(_) | Self::Clicks(_) | Self::Software(_) | Self::Report(_)
        )
    }

    /// What is wrong with it that no database could have held, if anything.
    pub fn flaw(&self) -> Option<&'static str> {
        fn optional(text: &Option<String>) -> &str {
            text.as_deref().unwrap_or_default()
        }
        let is_no_host = |text: &String| !Host::parse(text).is_ok_and(|it| it.as_str() == text);
        let is_no_url =
            |text: &String| !Destination::parse_stored(text).is_ok_and(|it| it.as_str() == text);
        let (texts, largest): (&[&str], u64) = match self {
            Self::Account(it) if it.digest().is_err() => return Some("the key digest is not hex"),
            Self::Account(it) if !it.has_sound_team() => {
                return Some("a member or a key is there twice, or holds a control character");
            }
            Self::Account(it) if !it.has_sound_webhooks() => {
                return Some(
                    "a webhook is malformed, private or there twice, or there are too many",
                );
            }
            Self::Rule(it) if it.coverage().is_none() => {
                return Some("the subject is no host or URL");
            }
            Self::Wave(it) if is_no_host(&it.domain) => return Some("the domain is no host"),
            Self::Link(it) if it.hosts.iter().any(is_no_host) => {
                return Some("a host is malformed");
            }
            Self::Link(it) if !it.options.are_valid() => {
                return Some("an option is malformed, or leads somewhere private");
            }
            Self::Clicks(it) if it.count > MOST_IN_A_DAY => return Some(TOO_LARGE),
            Self::Software(it) if total(&it.systems) > MOST_IN_A_DAY => return Some(TOO_LARGE),
            Self::Software(it) if total(&it.systems) != total(&it.browsers) => {
                return Some("the systems and the browsers have different totals");
            }
            Self::Domain(it) if it.root.iter().chain(&it.not_found).any(is_no_url) => {
                return Some("a URL is malformed or private");
            }
            Self::Domain(it) => (&[optional(&it.account)], 0),
            Self::Wave(it) => (&[], it.links),
            Self::Account(it) => (&[&it.name], it.period_links),
            Self::Rule(it) => (&[&it.subject], 0),
            Self::MonitoringSince(_) => (&[], 0),
            Self::Uptime(it) => (&[], it.up_minutes),
            Self::Link(it) => (&[], it.clicks.max(it.bots)),
            Self::Hold(it) => (&[&it.subject, optional(&it.refuses)], 0),
            Self::Event(it) => (&[&it.detail, it.actor.as_ref().map_or("", Actor::name)], 0),
            Self::Clicks(it) => (&[&it.referrer, &it.country], 0),
            Self::Software(_) => (&[], 0),
            Self::Report(it) => (&[&it.url, optional(&it.finding)], 0),
        };
        if texts.iter().any(|text| text.contains('\0')) {
            Some("a text holds a NUL")
        } else {
            // Half the column's range, so that later sums still fit.
            (largest > u64::MAX >> 2).then_some(TOO_LARGE)
        }
    }
}

fn total<T>(counts: &BTreeMap<T, u64>) -> u64 {
    counts.values().fold(0, |sum, count| sum.saturating_add(*count))
}
