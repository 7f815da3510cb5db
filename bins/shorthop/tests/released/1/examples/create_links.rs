//! Another service making short links in a Shorthop database, with no server in between.
//!
//! `cargo run -p shorthop-service --example create_links -- shorthop.db`

use shorthop_service::{Caller, ErrorCode, NewLink, Shortener, Store};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let database = std::env::args().nth(1).ok_or("give an SQLite path or a postgres:// URL")?;
    let store = Store::open(&database).await?;
    let shortener = Shortener::builder(store, "http://localhost:8080".parse()?).build().await?;

    // The operator has no limits. Pass `Caller::anonymous(address)` to act for a visitor.
    let caller = Caller::operator();
    for (url, alias) in [("example.com/invoices/2041", ""), ("example.com/prices", "pricing")] {
        match shortener.shorten(&caller, NewLink::to(url).alias(alias)).await {
            Ok(made) => println!("{url} is now {}", made.value.link.short_url),
            Err(error) if error.code() == ErrorCode::AliasTaken => println!("{alias}: {error}"),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
