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

mod instance;
mod node;
mod program;

pub use instance::Instance;
pub use node::{Node, NodeSettings, Role};
pub use program::run;
