//! Follows a redirect chain without ever connecting to a private address.
//!
//! On every hop the name is resolved once, the hop is refused if any answer is not public, and
//! the connection goes to an address that was checked. No setting turns this off, proxy variables
//! are ignored, and the connection is closed as soon as the headers are in.
//!
//! Replies are read as leniently as Chromium reads them. A `Refresh` header is followed like a
//! redirect, and cookies last for one chain.
//!
//! | Limit | Value | Beyond it |
//! | --- | --- | --- |
//! | Expansions at once | 128 | [`Busy`] |
//! | Redirects followed | 10 | [`Chain::truncated`] |
//! | Time for a hop | 5 s | [`HopError::Unreachable`] |
//! | Headers of a hop | 256 KiB; 1 MiB with interim answers | [`HopError::Unreachable`] |
//! | URLs of a chain together | 528 KiB | [`HopError::Unreachable`] |
//! | Cookies of a chain | 180; 64 KiB | the oldest are dropped |
//! | Cookies set by one hop | 1,000 | the rest are ignored |
//! | Addresses tried for a name | 16, 4 at once | the rest are checked but not tried |
//! | System name lookups at once | 256 | the hop waits, within its time |
//!
//! ```
//! use shorthop_expander::{Answer, Expander, HopError};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let our_links = |url: &url::Url| {
//!     let ours = url.as_str() == "https://sho.example.org/promo";
//!     let answer = "http://localhost/".parse().ok().map(|to| Answer::redirect(302, to));
//!     std::future::ready(answer.filter(|_| ours))
//! };
//! let chain = Expander::new()
//! #   .with_dialler(|_| async { Ok(tokio::io::empty()) })
//!     .expand_with("https://sho.example.org/promo".parse()?, our_links)
//!     .await?;
//!
//! assert_eq!(chain.hops()[0].status(), 302);
//! assert_eq!(chain.hops()[1].error(), Some(HopError::BlockedAddress));
//! assert!(!chain.reached());
//! # Ok(()) }
//! ```

mod answer;
mod chain;
mod connector;
mod cookie_date;
mod cookies;
mod courier;
mod dial;
mod error;
mod exchange;
mod expander;
mod head;
mod location;
mod lookup;
mod refresh;

pub use answer::Answer;
pub use chain::{Chain, Hop};
pub use courier::Courier;
pub use error::{CallError, HopError};
pub use expander::{Busy, Expander};
