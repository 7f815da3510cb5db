//! What each kind of caller may do, and how often.

use std::time::Duration;

use shorthop_domain::{Period, Quota, Tier};
use shorthop_ratelimit::{Allowance, Grant, Window};

use crate::error::{Error, Result};
use crate::{Caller, Shortener};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

/// For each client. It bounds what one can make the database keep in receipts.
const FORM_KIB_PER_DAY: u32 = 20_000;
const UPLOAD_KIB_PER_DAY: u32 = 50 << 10;

/// It bounds how often an account can have an address of its choice called without making a link.
const WEBHOOK_CALLS_PER_MINUTE: u32 = 30;

/// The allowances. They are flags too, for a program that flattens them into its own.
#[derive(Clone, Debug, PartialEq, Eq, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Limits {
    /// New links a minute, for each address
    #[arg(long, env = "SHORTHOP_LINKS_PER_MINUTE", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.links_per_minute)]
    pub links_per_minute: u32,
    /// New links a day, for each address
    #[arg(long, env = "SHORTHOP_LINKS_PER_DAY", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.links_per_day)]
    pub links_per_day: u32,
    /// Expansions a minute
    #[arg(long, env = "SHORTHOP_EXPANDS_PER_MINUTE", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.expands_per_minute)]
    pub expands_per_minute: u32,
    /// Expansions a day
    #[arg(long, env = "SHORTHOP_EXPANDS_PER_DAY", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.expands_per_day)]
    pub expands_per_day: u32,
    /// Reports an hour
    #[arg(long, env = "SHORTHOP_REPORTS_PER_HOUR", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.reports_per_hour)]
    pub reports_per_hour: u32,
    /// MCP tool calls a minute
    #[arg(long, env = "SHORTHOP_MCP_CALLS_PER_MINUTE", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.mcp_calls_per_minute)]
    pub mcp_calls_per_minute: u32,
    /// MCP tool calls a day
    #[arg(long, env = "SHORTHOP_MCP_CALLS_PER_DAY", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.mcp_calls_per_day)]
    pub mcp_calls_per_day: u32,
    /// New links a minute through MCP without a key (default: one for each tool call)
    #[arg(long, env = "SHORTHOP_MCP_LINKS_PER_MINUTE", value_name = "N", value_parser = positive())]
    pub mcp_links_per_minute: Option<u32>,
    /// New links a day through MCP without a key (default: one for each tool call)
    #[arg(long, env = "SHORTHOP_MCP_LINKS_PER_DAY", value_name = "N", value_parser = positive())]
    pub mcp_links_per_day: Option<u32>,
    /// Lookups a minute; repeated and refused creations get as many again
    #[arg(long, env = "SHORTHOP_LOOKUPS_PER_MINUTE", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.lookups_per_minute)]
    pub lookups_per_minute: u32,
    /// New links a minute, for all the keys of an account
    #[arg(long, env = "SHORTHOP_KEY_LINKS_PER_MINUTE", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.key_links_per_minute)]
    pub key_links_per_minute: u32,
    /// New links a day, for a free account
    #[arg(long, env = "SHORTHOP_FREE_LINKS_PER_DAY", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.free_links_per_day)]
    pub free_links_per_day: u32,
    /// New links a month, for a team account
    #[arg(long, env = "SHORTHOP_TEAM_LINKS_PER_MONTH", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.team_links_per_month)]
    pub team_links_per_month: u32,
    /// Edits a day, for a free account; each KiB that one adds to the history counts as another
    #[arg(long, env = "SHORTHOP_FREE_EDITS_PER_DAY", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.free_edits_per_day)]
    pub free_edits_per_day: u32,
    /// Edits a day, for a team account
    #[arg(long, env = "SHORTHOP_TEAM_EDITS_PER_DAY", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = DEFAULT.team_edits_per_day)]
    pub team_edits_per_day: u32,
}

const DEFAULT: Limits = Limits {
    links_per_minute: 20,
    links_per_day: 300,
    expands_per_minute: 30,
    expands_per_day: 500,
    reports_per_hour: 10,
    mcp_calls_per_minute: 120,
    mcp_calls_per_day: 5000,
    mcp_links_per_minute: None,
    mcp_links_per_day: None,
    lookups_per_minute: 600,
    key_links_per_minute: 600,
    free_links_per_day: 1000,
    team_links_per_month: 250_000,
    free_edits_per_day: 10_000,
    team_edits_per_day: 250_000,
};

impl Default for Limits {
    fn default() -> Self {
        DEFAULT
    }
}

/// A result, and what its caller has left.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Metered<T> {
    /// The result.
    pub value: T,
    /// `None` where no limit applies.
    pub allowance: Option<Allowance>,
}

impl<T> Metered<T> {
    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Metered<U> {
        Metered { value: change(self.value), allowance: self.allowance }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Activity {
    NewLink,
    Bulk(u32),
    /// A creation that made nothing. Apart from lookups, so that polling cannot fail a retry.
    Repeat,
    Lookup,
    /// An edit that counts this many times.
    Edit(u32),
    Expand,
    /// A form of the website, of this many KiB.
    Form(u32),
    /// A file to import, of this many KiB.
    Upload(u32),
    Report,
    /// Having a webhook called now: a test, a retry, or switching it on.
    WebhookCall,
    ToolCall,
}

/// Allowance that has been spent, unless no limit applied.
pub(crate) struct Spent(Option<Grant>);

impl Spent {
    pub(crate) const NOTHING: Self = Self(None);

    pub(crate) fn allowance(&self) -> Option<Allowance> {
        self.0.as_ref().map(Grant::allowance)
    }

    pub(crate) fn on<T>(&self, result: Result<T>) -> Result<Metered<T>> {
        metered(result, self.allowance())
    }
}

impl Shortener {
    pub(crate) async fn spend(&self, caller: &Caller, activity: Activity) -> Result<Spent> {
        let (Some(limits), Some(client)) = (self.limits(), caller.client()) else {
            return Ok(Spent::NOTHING);
        };
        let price = if caller.is_tool_call {
            limits.price_in_tool_call(activity, caller)
        } else {
            limits.price(activity, caller)
        };
        if price.is_empty() {
            return Ok(Spent::NOTHING);
        }
        match self.0.limiter.take(client, &price, self.store().now()).await {
            Ok(grant) => Ok(Spent(Some(grant))),
            Err(denial) => {
                Err(Error::rate_limited(denial.retry_after())
                    .with_allowance(Some(denial.allowance())))
            }
        }
    }

    pub(crate) async fn refund(&self, spent: Spent) -> Option<Allowance> {
        Some(self.0.limiter.refund(spent.0?).await)
    }

    /// What is left this minute for new links.
    pub(crate) async fn link_allowance(&self, caller: &Caller) -> Option<Allowance> {
        self.peek_at_links(caller, 0).await
    }

    /// What is left today for new links without a key.
    pub(crate) async fn daily_link_allowance(&self, caller: &Caller) -> Option<Allowance> {
        self.peek_at_links(caller, 1).await
    }

    async fn peek_at_links(&self, caller: &Caller, window: usize) -> Option<Allowance> {
        let (window, _) = *self.limits()?.price(Activity::NewLink, caller).get(window)?;
        Some(self.0.limiter.peek(caller.client()?, window, self.store().now()).await)
    }

    /// The allowance of the caller's tier, which the database counts.
    pub(crate) fn quota(&self, caller: &Caller) -> Option<Quota> {
        let (limits, now) = (self.limits()?, self.store().now());
        let account = caller.client().and(caller.account())?;
        Some(match account.tier.period()? {
            Period::Day => Quota::daily(limits.free_links_per_day, now),
            Period::Month => Quota::monthly(limits.team_links_per_month, now),
        })
    }

    pub(crate) fn over_quota(&self, quota: Option<Quota>) -> Error {
        let wait = quota.map(|quota| quota.resets_at.duration_since(self.store().now()));
        Error::rate_limited(wait.unwrap_or_default().unsigned_abs())
    }
}

impl Limits {
    /// What an activity takes from which windows. The first is the one that headers describe.
    fn price(&self, activity: Activity, caller: &Caller) -> Vec<(Window, u32)> {
        let has_key = caller.account().is_some();
        let one = |name, limit, length| (Window::new(name, limit, length), 1);
        let key_minute = Window::new("key-links", self.key_links_per_minute, MINUTE);
        let minute = Window::new("links", self.links_per_minute, MINUTE);
        let day = Window::new("links-day", self.links_per_day, DAY);
        match activity {
            Activity::NewLink if has_key => vec![(key_minute, 1)],
            Activity::Bulk(items) if has_key => vec![(key_minute, items)],
            Activity::NewLink => vec![(minute, 1), (day, 1)],
            Activity::Bulk(items) => vec![(minute, minute.limit()), (day, items)],
            Activity::Repeat => vec![one("repeats", self.lookups_per_minute, MINUTE)],
            Activity::Lookup => vec![one("lookups", self.lookups_per_minute, MINUTE)],
            Activity::Edit(times) => {
                let is_team = caller.account().is_some_and(|account| account.tier == Tier::Team);
                let limit = if is_team { self.team_edits_per_day } else { self.free_edits_per_day };
                vec![(Window::new("edits-day", limit, DAY), times.min(limit))]
            }
            Activity::Form(kib) => vec![
                one("forms", self.lookups_per_minute, MINUTE),
                (Window::new("forms-day", FORM_KIB_PER_DAY, DAY), kib),
            ],
            Activity::Upload(kib) => {
                vec![(Window::new("uploads-day", UPLOAD_KIB_PER_DAY, DAY), kib)]
            }
            Activity::Report => vec![one("reports", self.reports_per_hour, HOUR)],
            Activity::WebhookCall => vec![one("webhook-calls", WEBHOOK_CALLS_PER_MINUTE, MINUTE)],
            Activity::Expand => vec![
                one("expands", self.expands_per_minute, MINUTE),
                one("expands-day", self.expands_per_day, DAY),
            ],
            Activity::ToolCall => vec![
                one("mcp", self.mcp_calls_per_minute, MINUTE),
                one("mcp-day", self.mcp_calls_per_day, DAY),
            ],
        }
    }

    /// What an activity takes besides the tool call in which it happens.
    fn price_in_tool_call(&self, activity: Activity, caller: &Caller) -> Vec<(Window, u32)> {
        let one = |name, limit: Option<u32>, length| Some((Window::new(name, limit?, length), 1));
        match activity {
            Activity::Report | Activity::Edit(_) => self.price(activity, caller),
            Activity::NewLink if caller.account().is_none() => {
                let minute = one("mcp-links", self.mcp_links_per_minute, MINUTE);
                minute
                    .into_iter()
                    .chain(one("mcp-links-day", self.mcp_links_per_day, DAY))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

pub(crate) fn metered<T>(result: Result<T>, allowance: Option<Allowance>) -> Result<Metered<T>> {
    match result {
        Ok(value) => Ok(Metered { value, allowance }),
        Err(error) => Err(error.with_allowance(allowance)),
    }
}

fn positive() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..)
}
