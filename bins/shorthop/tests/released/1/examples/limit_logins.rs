//! Limiting failed logins with the rate limiter alone: take first, and refund a success.
//!
//! `cargo run -p shorthop-ratelimit --example limit_logins`

use std::net::Ipv4Addr;
use std::time::Duration;

use jiff::Timestamp;
use shorthop_ratelimit::{Client, Limiter, Window};

const FAILURES: Window = Window::new("failed-logins", 2, Duration::from_secs(900));

#[tokio::main]
async fn main() {
    // `Limiter::redis(url)` shares the counts between processes.
    let limiter = Limiter::memory();
    let client = Client::address(Ipv4Addr::new(192, 0, 2, 1).into());

    for password_is_right in [false, true, false, true] {
        match limiter.take(client, &[(FAILURES, 1)], Timestamp::now()).await {
            Ok(grant) if password_is_right => {
                println!("signed in; {} failures left", limiter.refund(grant).await.remaining);
            }
            Ok(grant) => println!("wrong password; {} failures left", grant.allowance().remaining),
            Err(denial) => println!("locked for {} s", denial.retry_after().as_secs()),
        }
    }
}
