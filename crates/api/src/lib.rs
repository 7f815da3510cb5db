//! Shorthop's REST API as a [`tower::Service`], and its OpenAPI description.
//!
//! One table of endpoints drives the routing, the 405s and the description, so they cannot drift
//! apart. A handler makes one call to the [`Shortener`], and its types say what it takes and gives.
//!
//! ```
//! use shorthop_api::Api;
//! use shorthop_service::{Shortener, Store};
//! use shorthop_status::Monitor;
//! use tower::ServiceExt;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let store = Store::open(&folder.path().join("links.db").display().to_string()).await?;
//! let shortener = Shortener::builder(store.clone(), "go.example.org".parse()?).build().await?;
//! let api = Api::new(shortener, Monitor::new(store), &"example.org/v1".parse()?);
//!
//! let request = http::Request::post("/v1/links").body(r#"{"url":"example.com"}"#.to_owned())?;
//! assert_eq!(api.oneshot(request).await?.status(), 201);
//! # Ok(()) }
//! ```
//!
//! [`Shortener`]: shorthop_service::Shortener

mod api;
mod cors;
mod decode;
mod endpoint;
mod handlers;
mod input;
mod openapi;
mod prefix;
mod refusals;
mod reply;
mod schema;

pub use api::Api;
pub use cors::add_cors_headers;
pub use openapi::openapi;
