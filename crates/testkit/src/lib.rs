//! Real databases, servers and faults for Shorthop's tests.
//!
//! Everything listens on loopback, keeps its files in a temporary folder, and ends with the test
//! process however that ends. Every call blocks, may be made inside a tokio test, and panics with
//! the cause when it fails.
//!
//! ```
//! use shorthop_testkit::{TestDatabase, on_each_database};
//!
//! async fn has_an_address(db: TestDatabase) {
//!     assert!(!db.url().is_empty());
//! }
//!
//! on_each_database!(has_an_address);
//! ```

mod certificates;
mod client;
mod clock;
mod daemon;
mod database;
mod metrics;
mod pebble;
mod pgbouncer;
mod port;
mod postgres;
mod process;
mod program;
mod proxy;
mod redis;
mod reply;
mod settings;
mod tls;
mod waiting;
mod watchdog;

pub use rustix::process::Signal;

pub use self::certificates::{CertificateKind, Certificates};
pub use self::client::HttpClient;
pub use self::clock::Clock;
pub use self::daemon::Daemon;
pub use self::database::TestDatabase;
pub use self::metrics::Metrics;
pub use self::pebble::Pebble;
pub use self::pgbouncer::PgBouncer;
pub use self::port::Port;
pub use self::postgres::{Postgres, Standby};
pub use self::process::Process;
pub use self::program::Program;
pub use self::proxy::{Proxy, Trap};
pub use self::redis::Redis;
pub use self::reply::Reply;
pub use self::settings::Settings;
pub use self::tls::{TlsConnector, TlsStream};
pub use self::waiting::{eventually, eventually_async};
