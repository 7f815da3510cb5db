//! What the monitor publishes.

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Serialize;

/// Whether the service works now, and how much of the last 90 days it did.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    /// `degraded` if any component is, if the database does not answer, or if there has been no
    /// recent check.
    pub status: Health,
    /// When the latest check began. There is one every minute.
    #[schemars(with = "String", extend("format" = "date-time"), example = &"2027-01-31T18:00:00Z")]
    pub checked_at: Timestamp,
    /// When the first check ever was made.
    #[schemars(with = "String", extend("format" = "date-time"), example = &"2026-11-02T09:30:12Z")]
    pub monitoring_since: Timestamp,
    /// The percentage of monitored minutes in the last 90 days that were up, rounded down to three
    /// decimals; null if there are none. A minute without a check is down.
    #[schemars(range(min = 0, max = 100), example = 99.987)]
    pub uptime_90d: Option<f64>,
    /// The parts of the service, as the latest check found them.
    pub components: Vec<Component>,
    /// The last 90 days in UTC, oldest first and ending with today.
    #[schemars(length(equal = 90))]
    pub days: Vec<DayUptime>,
}

/// Whether something works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[allow(missing_docs, reason = "a comment on a variant would turn the schema's enum into a oneOf")]
pub enum Health {
    Operational,
    Degraded,
}

/// One part of the service.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Component {
    /// Which part: `redirects`, `api`, `mcp` or `safety`. More may be added.
    #[schemars(example = &"redirects")]
    pub id: &'static str,
    /// Its name, for people.
    #[schemars(example = &"Short links")]
    pub name: &'static str,
    /// Whether it passed its latest check.
    pub status: Health,
    /// Present, and true, if the operator has switched it off. It then does nothing, and
    /// `operational` means only that it does not degrade the service.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub off: bool,
    /// Only for a part that is a list of domains.
    #[serde(flatten)]
    pub listing: Option<Listing>,
}

/// The size and age of a list of domains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Listing {
    /// How many domains are listed. Only `safety` has this.
    #[schemars(example = 412_730)]
    pub domains: u64,
    /// When the list was last updated; null if it never was. Only `safety` has this.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    #[schemars(example = &"2027-01-31T12:00:00Z")]
    pub updated_at: Option<Timestamp>,
}

/// One day's uptime.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DayUptime {
    /// The date in UTC.
    #[schemars(with = "String", extend("format" = "date"), example = &"2027-01-31")]
    pub day: Date,
    /// The percentage of its monitored minutes that were up; null if it has none, as before
    /// monitoring began.
    #[schemars(range(min = 0, max = 100), example = 99.93)]
    pub uptime: Option<f64>,
}

impl Health {
    pub(crate) fn of(works: bool) -> Self {
        if works { Self::Operational } else { Self::Degraded }
    }
}
