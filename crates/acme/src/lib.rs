//! Shorthop's automatic HTTPS: certificates that one node orders by ACME, and every node serves.
//!
//! Certificates, keys and challenges are rows in the database. Each server follows them into its
//! memory, and one at a time holds the lease under which they are ordered and renewed.
//!
//! The servers are its only users, so nothing here is promised to other programs.

mod attempt;
mod authority;
mod failure;
mod issuer;
mod leaf;
mod metrics;
mod order;
mod schedule;
mod served;
mod task;

pub use authority::Authority;
pub use issuer::Issuer;
pub use leaf::Leaf;
pub use served::{CHALLENGE_PROTOCOL, Served};
pub use task::IssuerTask;
