//! Every query of Shorthop, written once for SQLite and PostgreSQL, and the migrations.
//!
//! A [`Store`] is cheap to clone. Each of its operations runs to its end even if the caller is
//! dropped, so none leaves a lock behind, and a write that returned `Ok` is on disk.
//!
//! ```
//! use shorthop_domain::Code;
//! use shorthop_storage::Store;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("links.db").display().to_string();
//! let store = Store::open(&path).await?; // or a postgres:// URL
//! let code = Code::parse("promo").ok_or("not a code")?;
//! assert!(store.link(&code).await?.is_none());
//! # Ok(()) }
//! ```

mod accounts;
mod activity;
mod arrivals;
mod backup;
mod certificates;
mod chains;
mod changes;
mod checkup;
mod clicks;
mod contender;
mod create;
mod database;
mod domains;
pub mod dump;
mod editor;
mod error;
mod feeds;
mod history;
mod history_bound;
mod hold_groups;
mod hold_rows;
mod holds;
mod hosts;
mod leases;
mod links;
mod migrate;
mod news;
mod receipts;
mod reports;
mod rules;
mod schema;
mod steady_clock;
mod store;
mod tags;
mod teams;
mod timeline;
mod uptime;
mod wave_members;
mod waves;
mod webhooks;

pub use accounts::{AccountId, AccountRecord, Accounts};
pub use activity::{Activity, HourRecord};
pub use arrivals::{Arrivals, Tally};
pub use certificates::{CertificateCursor, CertificateRecord, CertificateState, Certificates};
pub use chains::{ChainChecks, Turn};
pub use changes::{ChangeFeed, Changes};
pub use checkup::Checkup;
pub use clicks::{
    CapClaim, Click, ClickBreakdown, ClickDetail, ClickKey, ClickRecord, ClickSelection,
    ClickSoftware, Retention, Rollup,
};
pub use contender::Contender;
pub use create::{Charge, Creation, Draft, Outcome};
pub use domains::{DomainRecord, Domains, KnownDomains, Removal};
pub use editor::Editor;
pub use error::Error;
pub use feeds::FeedRecord;
pub use history::EventRecord;
pub use hold_groups::{HoldGroup, SecondPass};
pub use hold_rows::HoldRow;
pub use holds::Hold;
pub use hosts::HostScan;
pub use leases::{Leadership, Lease};
pub use links::{LinkEdit, LinkId, LinkQuery, LinkRecord, Numbered, Position, Revision, Target};
pub use news::News;
pub use receipts::Receipts;
pub use reports::{QueueEntry, QueuePlace, QueueView, ReportGroup, ReportQueue, ReportRecord};
pub use rules::{RuleBook, RuleRecord};
pub use steady_clock::SteadyClock;
pub use store::{Store, StoreOptions};
pub use tags::{TagRecord, Tags};
pub use teams::{
    Candidate, Credential, Invitation, KeyRecord, MemberRecord, Membership, Opened, Sessions,
    SignupRecord, Signups, Source, Team, TeamChange, TeamSize, Teams,
};
pub use timeline::{Identity, Timeline};
pub use uptime::UptimeHistory;
pub use waves::{WaveRecord, Waves};
pub use webhooks::{
    Attempt, DeliveryRecord, Due, Outbox, Payload, Recipient, WebhookRecord, Webhooks,
};
