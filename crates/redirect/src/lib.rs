//! Shorthop's short-link host as a [`tower::Service`]: redirects, previews and QR codes.
//!
//! A cached link is answered from memory, with no query and no log line. Tasks do the rest: they
//! load the links that missed, follow the database's change feed, keep caps exact and store clicks.
//!
//! ```
//! use shorthop_pages::{Branding, Pages};
//! use shorthop_redirect::{Options, Redirects};
//! use shorthop_storage::Store;
//! use tower::ServiceExt;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let store = Store::open(&folder.path().join("links.db").display().to_string()).await?;
//! let pages = Pages::new(Branding::default(), "example.org".parse()?, "go.example.org".parse()?);
//! let (redirects, tasks) = Redirects::start(store, pages, Options::default()).await?;
//!
//! let request = http::Request::get("/promo").body(())?;
//! assert_eq!(redirects.oneshot(request).await?.status(), 404);
//! tasks.stop().await?; // stores the last clicks
//! # Ok(()) }
//! ```

mod cache;
mod caps;
mod click_source;
mod counter;
mod detail_budget;
mod follower;
mod geoip;
mod host;
mod loader;
mod metrics;
mod options;
mod recorder;
mod replies;
mod tasks;

pub use geoip::{GeoIp, GeoIpError};
pub use host::Redirects;
pub use options::Options;
pub use tasks::{LostClicks, Tasks};
