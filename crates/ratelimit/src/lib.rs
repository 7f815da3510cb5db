//! Fixed-window rate limits, taken atomically and refundable, in memory or in Redis or Valkey.
//!
//! The caller supplies the time, which is kept to the millisecond.
//!
//! ```
//! use std::time::Duration;
//!
//! use shorthop_ratelimit::{Client, Limiter, Window};
//!
//! const MINUTE: Window = Window::new("minute", 20, Duration::from_secs(60));
//! const DAY: Window = Window::new("day", 300, Duration::from_secs(86_400));
//!
//! # #[tokio::main] async fn main() {
//! let (limiter, client, now) = (Limiter::memory(), Client::account(7), jiff::Timestamp::now());
//! let grant = limiter.take(client, &[(MINUTE, 20), (DAY, 5)], now).await.unwrap();
//! assert!(limiter.take(client, &[(MINUTE, 1), (DAY, 1)], now).await.is_err());
//! assert_eq!(limiter.refund(grant).await.remaining, 20);
//! # }
//! ```

mod allowance;
mod client;
mod limiter;
mod memory;
mod redis;
mod spend;
mod verdict;
mod window;

pub use self::allowance::Allowance;
pub use self::client::Client;
pub use self::limiter::Limiter;
pub use self::redis::Error;
pub use self::verdict::{Denial, Grant};
pub use self::window::Window;
