//! Shorthop's use cases. REST, MCP, the website, the command line and other Rust programs all call
//! a [`Shortener`], so each rule and limit exists once.
//!
//! ```
//! use shorthop_service::{Caller, NewLink, Shortener, Store};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("links.db").display().to_string();
//! let store = Store::open(&path).await?;
//! let shortener = Shortener::builder(store, "https://go.example.org".parse()?).build().await?;
//!
//! let wanted = NewLink::to("example.com/a/long/path").alias("Launch");
//! let made = shortener.shorten(&Caller::operator(), wanted).await?.value;
//! assert_eq!(made.link.short_url, "https://go.example.org/Launch");
//! # Ok(()) }
//! ```

mod account;
mod account_report;
mod arrivals;
mod authenticate;
mod bulk;
mod caller;
mod domains;
mod edit;
mod edit_many;
mod error;
mod expand;
mod forecast;
mod importing;
#[doc(hidden)]
pub mod input;
mod jobs;
mod key_headers;
mod limits;
mod listing;
mod lists;
mod lookup;
mod metrics;
mod operator;
mod queues;
mod receipts;
mod rehearsal;
mod report;
mod safety;
mod safety_check;
mod shorten;
mod shortener;
mod stats;
mod sweep;
mod tags;
mod teams;
mod time;
pub mod views;
mod webhooks;

pub use account_report::Spreadsheet;
#[doc(hidden)]
pub use bulk::BulkAllowance;
pub use caller::Caller;
pub use domains::OwnDomain;
pub use edit::LinkChange;
pub use edit_many::{ManyChange, ManyOutcome};
pub use error::Error;
pub use importing::ImportRights;
pub use jiff::Timestamp;
pub use jiff::civil::Date;
pub use jobs::{JobOptions, Jobs, StartError};
#[doc(hidden)]
pub use jobs::{Notifier, Watcher};
#[doc(hidden)]
pub use key_headers::API_KEY_HEADER;
pub use limits::{Limits, Metered};
pub use listing::{LinkSearch, NumberedLinks};
pub use operator::Operator;
#[doc(hidden)]
pub use operator::{
    Decided, Decision, Effect, MAX_NOTE_CHARS, MAX_SUBJECTS, QueueEntry, QueuePage, RuleForm,
};
#[doc(hidden)]
pub use receipts::ReceiptId;
pub use shorten::NewLink;
pub use shortener::{Builder, Shortener};
#[doc(hidden)]
pub use shorthop_domain::Scope;
pub use shorthop_domain::{BaseUrl, Destination, ErrorCode, Refusal};
pub use shorthop_ratelimit::Allowance;
#[doc(hidden)]
pub use shorthop_storage::QueueView;
pub use shorthop_storage::Store;
#[doc(hidden)]
pub use teams::{MOST_KEYS, MOST_MEMBERS, ProviderIdentity, Removal, SignedIn, SignupRequest};
#[doc(hidden)]
pub use time::wait_in_words;

/// The most URLs in one bulk call.
pub const MAX_BULK_URLS: usize = 100;

/// The most characters in a report's reason.
pub const MAX_REASON_CHARS: usize = 1000;
