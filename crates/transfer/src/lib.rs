//! Moving links in and out: other shorteners' files, plain lists, and Shorthop's own export.
//!
//! An [`Import`] reads its whole file before it writes, works in bounded memory beside running
//! servers, and can be repeated. An [`export`] is of one moment, and restores into either database.
//!
//! ```
//! use shorthop_service::Shortener;
//! use shorthop_storage::Store;
//! use shorthop_transfer::{Format, Import, export};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let database = folder.path().join("links.db").display().to_string();
//! # let path = folder.path().join("old.csv");
//! let store = Store::open(&database).await?;
//! let shortener = Shortener::builder(store, "https://sho.example.org".parse()?).build().await?;
//!
//! std::fs::write(&path, "code,url\npromo,example.com/sale\n")?;
//! let report = Import::new(&shortener).run(std::fs::File::open(&path)?).await?;
//! assert_eq!((report.imported(), report.rejected()), (1, 0));
//!
//! export(&shortener, Format::Csv, std::io::stdout()).await?;
//! # Ok(()) }
//! ```

mod archive;
mod error;
mod export;
mod import;
mod lines;
mod read;
mod rejection;
mod rejects;
mod report;
mod sorter;

pub use error::Error;
pub use export::{Format, export};
pub use import::{Import, Progress, Verified, check};
pub use read::DateOrder;
pub use report::{Problem, Report, Sample};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
