//! Why a use case did not succeed.

use std::time::Duration;

use shorthop_domain::{ErrorCode, Refusal};
use shorthop_ratelimit::Allowance;

use crate::time::wait_in_words;

/// A refusal that the caller may be shown. A failure's cause, for the log alone, is its `source`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{refusal}")]
pub struct Error {
    refusal: Refusal,
    allowance: Option<Allowance>,
    retry_after_seconds: Option<u32>,
    #[source]
    cause: Option<Box<shorthop_storage::Error>>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The code, the message and the input to fix.
    pub fn refusal(&self) -> &Refusal {
        &self.refusal
    }

    /// The stable code.
    pub fn code(&self) -> ErrorCode {
        self.refusal.code()
    }

    /// What the caller has left, where a limit applies.
    pub fn allowance(&self) -> Option<Allowance> {
        self.allowance
    }

    /// How long to wait, after a limit was reached or load was shed.
    pub fn retry_after_seconds(&self) -> Option<u32> {
        self.retry_after_seconds
    }

    /// What went wrong in storage, for the log.
    pub fn cause(&self) -> Option<String> {
        self.cause.as_ref().map(ToString::to_string)
    }

    /// The cause if there is one, or else the message.
    pub(crate) fn for_log(&self) -> String {
        self.cause().unwrap_or_else(|| self.to_string())
    }

    pub(crate) fn rate_limited(wait: Duration) -> Self {
        let seconds = u32::try_from(wait.as_millis().div_ceil(1000)).unwrap_or(u32::MAX).max(1);
        let message =
            format!("The rate limit was reached. Try again in {}.", wait_in_words(seconds));
        Self {
            retry_after_seconds: Some(seconds),
            ..Refusal::new(ErrorCode::RateLimited, message).into()
        }
    }

    pub(crate) fn overloaded() -> Self {
        let refusal = Refusal::new(ErrorCode::Overloaded, "The server is busy. Try again shortly.");
        Self { retry_after_seconds: Some(1), ..refusal.into() }
    }

    pub(crate) fn no_such_link() -> Self {
        Self::not_found("There is no such link, or it was disabled.")
    }

    pub(crate) fn no_such_account(name: &str) -> Self {
        Self::not_found(format!("There is no account named {name:?}."))
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Refusal::new(ErrorCode::NotFound, message.into()).into()
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Refusal::new(ErrorCode::Forbidden, message.into()).into()
    }

    pub(crate) fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        invalid(field, message).into()
    }

    /// Adds a sentence to a refusal that blames no field.
    pub(crate) fn with_note(self, note: &str) -> Self {
        let message = format!("{} {note}", self.refusal);
        self.with_message(message)
    }

    pub(crate) fn with_message(self, message: String) -> Self {
        Self { refusal: Refusal::new(self.code(), message), ..self }
    }

    pub(crate) fn with_allowance(self, allowance: Option<Allowance>) -> Self {
        Self { allowance, ..self }
    }
}

pub(crate) fn invalid(field: &'static str, message: impl Into<String>) -> Refusal {
    Refusal::new(ErrorCode::InvalidParameter, message.into()).on(field)
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, allowance: None, retry_after_seconds: None, cause: None }
    }
}

impl From<shorthop_storage::Error> for Error {
    fn from(cause: shorthop_storage::Error) -> Self {
        let error = match cause {
            shorthop_storage::Error::Overloaded => Self::overloaded(),
            _ => Refusal::new(ErrorCode::Internal, "Something went wrong on our side.").into(),
        };
        Self { cause: Some(Box::new(cause)), ..error }
    }
}

#[doc(hidden)]
impl From<shorthop_shares::Busy> for Error {
    fn from(_: shorthop_shares::Busy) -> Self {
        Self::overloaded()
    }
}
