//! The limits on trying passwords. They are spent before any hashing, and hold with the other
//! limits switched off.

use std::net::IpAddr;
use std::time::Duration;

use sha2::{Digest, Sha256};
use shorthop_domain::Email;
use shorthop_ratelimit::{Client, Grant, Window};

use crate::Shortener;
use crate::error::{Error, Result};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

/// For each address: all that hashes a password or calls the provider, right or wrong.
pub(super) const SIGN_INS: Window = Window::new("sign-ins", 30, MINUTE);
/// For each address.
pub(super) const SIGNUPS: Window = Window::new("signups", 3, Duration::from_hours(24));
/// For each address: wrong passwords, whoever's they were meant to be.
const WRONG: Window = Window::new("wrong-passwords", 30, HOUR);
/// For each email, a member's or not: wrong passwords from anywhere.
const GUESSES: Window = Window::new("guesses", 10, HOUR);
/// For each address, once an email's guesses are used up. So a stranger's wrong passwords leave
/// the member these from their own address.
const SPARE: Window = Window::new("spare-guesses", 3, HOUR);

/// What a guess has cost. A right one gets it back.
pub(super) struct Guess([Grant; 2]);

impl Shortener {
    pub(super) async fn attempt(&self, address: IpAddr, window: Window) -> Result<Grant> {
        self.take_one(Client::address(address), window).await
    }

    pub(super) async fn guess(&self, address: IpAddr, email: &Email) -> Result<Guess> {
        self.attempt(address, SIGN_INS).await?;
        let wrong = self.attempt(address, WRONG).await?;
        match self.guess_at(address, email).await {
            Ok(guess) => Ok(Guess([wrong, guess])),
            Err(denial) => {
                self.0.limiter.refund(wrong).await;
                Err(denial)
            }
        }
    }

    /// Setting a password spends this with no refund. Anyone can invite an email to an account of
    /// their own and set a guess as its password there, after which trying that guess is free.
    pub(super) async fn guess_at(&self, address: IpAddr, email: &Email) -> Result<Grant> {
        let digest: [u8; 32] = Sha256::digest(email.as_str()).into();
        let target = Client::named(u64::from_be_bytes(std::array::from_fn(|at| digest[at])));
        match self.take_one(target, GUESSES).await {
            Ok(guess) => Ok(guess),
            Err(_) => self.attempt(address, SPARE).await,
        }
    }

    /// For a guess that was right, or that could not be checked.
    pub(super) async fn take_back(&self, guess: Guess) {
        for grant in guess.0 {
            self.0.limiter.refund(grant).await;
        }
    }

    async fn take_one(&self, client: Client, window: Window) -> Result<Grant> {
        let taken = self.0.limiter.take(client, &[(window, 1)], self.store().now()).await;
        taken.map_err(|denial| Error::rate_limited(denial.retry_after()))
    }
}
