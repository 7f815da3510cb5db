//! Asking for an account.

use std::net::IpAddr;

use shorthop_domain::trim_pasted;
use shorthop_storage::{SignupRecord, Signups};

use super::attempts::SIGNUPS;
use super::passwords::chosen;
use super::{checked_email, checked_name};
use crate::Shortener;
use crate::error::{Error, Result};

/// What a stranger typed.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it holds a password")]
pub struct SignupRequest<'a> {
    /// What to call the account.
    pub name: &'a str,
    /// That of its first owner.
    pub email: &'a str,
    /// Theirs, from the approval on.
    pub password: &'a str,
    /// What it is for.
    pub note: &'a str,
}

impl SignupRequest<'_> {
    /// The longest note.
    const MAX_NOTE_CHARS: usize = 500;
}

#[doc(hidden)]
impl Shortener {
    /// The answer never depends on who else has this name or this address. The operator sorts
    /// that out when approving.
    pub async fn request_account(&self, from: IpAddr, request: SignupRequest<'_>) -> Result<()> {
        if !self.takes_signups() {
            return Err(Error::not_found("This site takes no requests for an account."));
        }
        let (name, email) = (checked_name(request.name)?, checked_email(request.email)?);
        let password = chosen(request.password, &email, "password")?;
        let (note, most) = (trim_pasted(request.note), SignupRequest::MAX_NOTE_CHARS);
        if note.chars().count() > most || note.contains('\0') {
            return Err(Error::invalid(
                "note",
                format!("Use at most {most} characters, and no NUL."),
            ));
        }
        let spent = self.attempt(from, SIGNUPS).await?;
        let added = async {
            let signups = Signups::of(self.store());
            if signups.count().await? < Signups::MOST {
                let hash = self.hash(from, &email, password).await?;
                let (name, note, created_at) = (name.into(), note.into(), self.store().now());
                if signups.add(SignupRecord { id: 0, name, email, note, created_at }, hash).await? {
                    return Ok(());
                }
            }
            let message = "Too many requests are waiting for the operator. Try again another day.";
            Err(Error::overloaded().with_message(message.to_owned()))
        };
        let added = added.await;
        if added.is_err() {
            self.0.limiter.refund(spent).await;
        }
        added
    }
}
