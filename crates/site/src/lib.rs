//! Shorthop's website as a [`tower::Service`]: the public pages, "My links" for an account's
//! members and keys, and the operator's console. Pages are rendered here and work without JavaScript.
//!
//! ```
//! use shorthop_pages::{Branding, Pages};
//! use shorthop_service::{BaseUrl, Shortener, Store};
//! use shorthop_site::Site;
//! use shorthop_status::Monitor;
//! use tower::ServiceExt;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let database = shorthop_testkit::TestDatabase::sqlite();
//! # let openapi = serde_json::json!({});
//! let (store, base) = (Store::open(database.url()).await?, "example.org".parse::<BaseUrl>()?);
//! let shortener = Shortener::builder(store.clone(), base.clone()).build().await?;
//! let pages = Pages::new(Branding::default(), base.clone(), base);
//! let site = Site::new(shortener, Monitor::new(store), pages, openapi);
//!
//! let home = site.oneshot(http::Request::new(String::new())).await?;
//! assert_eq!(home.status(), 200);
//! # Ok(()) }
//! ```

mod access;
mod account;
mod admission;
mod console;
mod cookie;
mod docs;
mod download;
mod fields;
mod forms;
mod import;
mod link_list;
mod link_options;
mod origin;
mod place;
mod problem;
mod public;
mod receipt;
mod request;
mod respond;
mod router;
mod routes;
mod sign_in;
mod site;
mod state;
mod team;
mod wording;

#[doc(hidden)]
pub use import::upload::{LIMIT as UPLOAD_LIMIT, PATH as UPLOAD_PATH};
#[doc(hidden)]
pub use routes::paths;
#[doc(hidden)]
pub use sign_in::provider::CALLBACK as PROVIDER_CALLBACK;
pub use site::Site;
#[doc(hidden)]
pub use site::SiteExtras;
