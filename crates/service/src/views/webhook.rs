//! Webhooks, their deliveries, and the messages that receivers get.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use shorthop_domain::{Subscription, SwitchedOff, WebhookEvent};
use shorthop_storage::{DeliveryRecord, WebhookRecord};

/// An address that is told of changes to the account's links.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Webhook {
    /// What to change or delete it by.
    #[schemars(example = &"wh_3c9e51a07b42")]
    pub id: String,
    /// Where messages are posted.
    #[schemars(example = &"https://hooks.example.org/links")]
    pub url: String,
    /// What it is told of.
    #[schemars(with = "Vec<String>", example = ["link.created"])]
    pub events: Vec<WebhookEvent>,
    /// Whether it is called.
    pub enabled: bool,
    /// Why it is not: `requested`, `failing` (for a day), `gone` (it answered 410) or `revoked`
    /// (with the account's keys). Null while it is enabled.
    #[schemars(with = "Option<String>")]
    pub disabled_reason: Option<SwitchedOff>,
    /// Why the last attempt failed. Null if it succeeded, or if there was none.
    pub last_error: Option<String>,
    /// How many messages are yet to be delivered.
    pub waiting: u64,
    /// How many events it has not been told of: those beyond a limit, those that came while it was
    /// disabled, and those that were given up.
    pub missed: u64,
    /// When it was made.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
}

/// A new webhook.
#[doc(hidden)]
#[derive(Clone, Serialize, JsonSchema)]
#[expect(missing_debug_implementations, reason = "it holds a secret")]
pub struct NewWebhook {
    #[serde(flatten)]
    pub listed: Webhook,
    /// What its messages are signed with, as Standard Webhooks describes. It is shown only here.
    pub secret: String,
}

/// An account's webhooks.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct WebhookList {
    /// All of them, oldest first.
    pub webhooks: Vec<Webhook>,
}

/// One message to one webhook.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Delivery {
    /// Its `webhook-id` header, which is the same in every attempt.
    #[schemars(example = &"msg_0b7f3a9c5d1e4f68a2c4e6081b3d5f79")]
    pub id: String,
    /// The `type` in its body.
    #[schemars(with = "String", example = &"link.created")]
    pub event: WebhookEvent,
    /// The code of the link that it is about, after its branded domain and a slash if it has one.
    /// Null for clicks and tests.
    pub link: Option<String>,
    /// How far it has come.
    pub state: DeliveryState,
    /// How often it has been sent.
    pub attempts: u64,
    /// Why the last attempt failed, if it did.
    pub error: Option<String>,
    /// When the event happened.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
    /// Null before the first.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_attempt_at: Option<Timestamp>,
    /// Null if it is due now, or no longer waits.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub next_attempt_at: Option<Timestamp>,
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum DeliveryState {
    Waiting,
    Delivered,
    Failed,
}

/// A webhook's deliveries.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct DeliveryList {
    /// The latest 100, newest first.
    pub deliveries: Vec<Delivery>,
}

/// What a webhook's receiver gets.
#[doc(hidden)]
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct WebhookMessage<'a, T> {
    /// What happened.
    #[serde(rename = "type")]
    pub event: &'a str,
    /// When it happened.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub timestamp: Timestamp,
    /// The link as it was then, or the counts of clicks.
    pub data: T,
}

/// People's clicks on one link since the last message.
#[doc(hidden)]
#[derive(Debug, Serialize, JsonSchema)]
pub struct ClickCount {
    /// The link's id.
    pub id: String,
    /// Its code.
    pub code: String,
    /// Its branded domain, if it is on one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String", default)]
    pub domain: Option<String>,
    /// Its short URL.
    pub short_url: String,
    /// How many are new.
    pub clicks: u64,
}

impl Webhook {
    /// One that has had no message yet.
    pub(crate) fn new(subscription: Subscription) -> Self {
        Self {
            id: subscription.id(),
            url: subscription.url,
            events: subscription.events,
            enabled: subscription.switched_off.is_none(),
            disabled_reason: subscription.switched_off,
            last_error: None,
            waiting: 0,
            missed: 0,
            created_at: subscription.created_at,
        }
    }
}

impl From<WebhookRecord> for Webhook {
    fn from(WebhookRecord { subscription, error, waiting, missed, .. }: WebhookRecord) -> Self {
        Self { last_error: error, waiting, missed, ..Self::new(subscription) }
    }
}

impl Delivery {
    pub(crate) fn new(record: DeliveryRecord, now: Timestamp) -> Self {
        Self {
            id: record.message,
            event: record.event,
            link: record.link,
            state: match (record.due_at, &record.error) {
                (Some(_), _) => DeliveryState::Waiting,
                (None, None) => DeliveryState::Delivered,
                (None, Some(_)) => DeliveryState::Failed,
            },
            attempts: record.attempts,
            error: record.error,
            created_at: record.created_at,
            last_attempt_at: record.tried_at,
            next_attempt_at: record.due_at.filter(|at| *at > now),
        }
    }

    /// Whether it waits for an attempt that is due already.
    pub fn is_due(&self) -> bool {
        self.state == DeliveryState::Waiting && self.next_attempt_at.is_none()
    }
}

impl std::fmt::Display for DeliveryState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Waiting => "waiting",
            Self::Delivered => "delivered",
            Self::Failed => "failed",
        })
    }
}
