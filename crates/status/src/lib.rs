//! Shorthop's status monitor. It runs the [`Probe`]s it is handed once a minute, keeps 90 days of
//! their history in the database, and sums both up as a [`Status`]. It knows nothing of what it
//! probes.
//!
//! ```
//! use shorthop_status::{Finding, Health, Monitor, Probe};
//! use shorthop_storage::Store;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let database = shorthop_testkit::TestDatabase::sqlite();
//! let monitor = Monitor::new(Store::open(database.url()).await?);
//! let probes = vec![Probe::new("api", "REST API", || async { Finding::up() })];
//! tokio::spawn(monitor.clone().run(probes));
//!
//! assert_eq!(monitor.status().await.status, Health::Operational);
//! # Ok(()) }
//! ```

mod check;
mod ledger;
mod monitor;
mod probe;
mod status;
mod uptime;

pub use monitor::Monitor;
pub use probe::{Finding, Probe};
pub use status::{Component, DayUptime, Health, Listing, Status};
