//! Following a link's redirects with the expander alone.
//!
//! `cargo run -p shorthop-expander --example expand -- https://example.com/`

use shorthop_expander::Expander;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("give a URL")?.parse()?;
    for hop in Expander::new().expand(url).await?.hops() {
        match hop.error() {
            Some(error) => println!("{} was not followed: {error:?}", hop.url()),
            None => println!("{} answered {}", hop.url(), hop.status()),
        }
    }
    Ok(())
}
