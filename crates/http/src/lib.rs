//! Shorthop's server kit: everything between a socket and a [`tower::Service`].
//!
//! A [`Server`] accepts connections, speaks TLS, enforces [`Deadlines`], sheds load, works out the
//! [`Client`], keeps metrics and drains on shutdown. It knows nothing of what it serves.
//!
//! ```
//! use std::convert::Infallible;
//! use shorthop_http::{Client, RequestBody, Response, Route, Server, ServerSettings};
//!
//! async fn whoami(request: http::Request<RequestBody>) -> Result<Response, Infallible> {
//!     let client = Client::of(request.extensions());
//!     let mut response = Response::new(client.address().to_string().into());
//!     response.extensions_mut().insert(Route("whoami"));
//!     Ok(response)
//! }
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = Server::bind("127.0.0.1:0".parse()?, &ServerSettings::default()).await?;
//! let shutdown = shorthop_http::shutdown_signal()?;
//! # let shutdown = async {};
//! server.serve(tower::service_fn(whoami), shutdown).await;
//! # Ok(())
//! # }
//! ```

mod accept;
mod activity;
mod body;
mod client;
mod connection;
mod deadlines;
mod error;
mod eviction;
mod exchange;
mod frames;
mod logging;
mod memory;
mod metrics;
mod multipart;
mod open_connections;
mod open_files;
mod protocols;
mod proxies;
mod request_id;
mod response;
mod scrape;
mod server;
mod settings;
mod shared;
mod signals;
mod socket;
mod streaming;
mod streams;
mod tcp;
mod throttle;
mod tls;

pub use body::{BodyError, BodyLimit, MAX_BODY_BYTES, RequestBody, read_body};
pub use client::{Client, authority};
pub use deadlines::Deadlines;
pub use error::Error;
pub use logging::LogSettings;
pub use multipart::FormPart;
pub use response::{
    Body, Cause, Response, Route, json_error, plain_text, rate_limit_headers, status,
};
pub use server::Server;
pub use settings::ServerSettings;
pub use signals::shutdown_signal;
pub use streaming::MoreBody;
