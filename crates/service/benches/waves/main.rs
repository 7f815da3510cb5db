//! How well waves are caught, and what watching for them costs: `cargo bench -p shorthop-service`.
//!
//! The targets are 99% of a wave's links held, within 60 s, no honest link held, and creates that
//! cost at most 10% more.

mod cost;
mod day;
mod traffic;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let parts = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    if is_wanted("day") {
        day::run().await?;
    }
    if is_wanted("cost") {
        cost::run().await?;
    }
    Ok(())
}
