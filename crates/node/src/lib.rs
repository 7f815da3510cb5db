//! What every Shorthop program does at start: read the shared settings, listen, open the database.
//!
//! ```
//! use clap::Parser;
//! use shorthop_node::Instance;
//!
//! #[derive(Parser)]
//! struct Arguments {
//!     #[command(flatten)]
//!     instance: Instance,
//! }
//!
//! let arguments = Arguments::parse_from(["program", "--short-base", "Go.example.org/"]);
//! assert_eq!(arguments.instance.short_base()?.as_str(), "https://go.example.org");
//! # Ok::<(), anyhow::Error>(())
//! ```

mod env_file;
mod https;
mod instance;
mod node;
mod plain;
mod program;
mod role;

pub use env_file::{EnvFiles, parse};
pub use https::{Acme, HttpsSettings};
pub use instance::Instance;
pub use node::{Addresses, Node, NodeSettings};
pub use program::run;
pub use role::Role;
