//! Saying no, in the same words on every surface.

use std::borrow::Cow;

use crate::named::named_enum;
use crate::{AliasError, DestinationError};

named_enum! {
    /// The stable code that clients branch on.
    ErrorCode {
        /// The request has no `url`.
        MissingUrl = "missing_url",
        /// A bulk request has no `urls`.
        MissingUrls = "missing_urls",
        /// The body is not a JSON object in UTF-8.
        InvalidJson = "invalid_json",
        /// The API key is missing, unknown or revoked.
        InvalidKey = "invalid_key",
        /// There is no such endpoint or active link.
        NotFound = "not_found",
        /// The endpoint does not take this method.
        MethodNotAllowed = "method_not_allowed",
        /// The body did not arrive in time.
        RequestTimeout = "request_timeout",
        /// The custom ending is taken or reserved.
        AliasTaken = "alias_taken",
        /// The body is too large.
        TooLarge = "too_large",
        /// The URL is malformed, or leads somewhere private.
        InvalidUrl = "invalid_url",
        /// The URL is one of our own short links.
        AlreadyShort = "already_short",
        /// The URL is too long.
        UrlTooLong = "url_too_long",
        /// The destination is listed or blocked.
        UnsafeDestination = "unsafe_destination",
        /// The custom ending breaks the format.
        InvalidAlias = "invalid_alias",
        /// The value is neither a short link nor a code.
        InvalidCode = "invalid_code",
        /// A bulk request has too many URLs.
        TooManyUrls = "too_many_urls",
        /// A report's reason is too long.
        ReasonTooLong = "reason_too_long",
        /// Some other input is unusable; the field says which.
        InvalidParameter = "invalid_parameter",
        /// A rate limit was reached.
        RateLimited = "rate_limited",
        /// The server failed.
        Internal = "internal",
        /// The server is shedding load.
        Overloaded = "overloaded",
        /// The key is good, but may not do this.
        Forbidden = "forbidden",
    }
}

/// Why a request was not carried out, in words that may be shown to whoever made it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    code: ErrorCode,
    message: Cow<'static, str>,
    field: Option<&'static str>,
}

impl Refusal {
    /// A refusal that blames no input in particular.
    pub fn new(code: ErrorCode, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into(), field: None }
    }

    /// Names the input to fix.
    #[must_use]
    pub fn on(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
    }

    /// The stable code.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// A sentence for people.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The input to fix, if there is one.
    pub fn field(&self) -> Option<&'static str> {
        self.field
    }
}

impl From<DestinationError> for Refusal {
    fn from(error: DestinationError) -> Self {
        let code = match error {
            DestinationError::Missing => ErrorCode::MissingUrl,
            DestinationError::TooLong => ErrorCode::UrlTooLong,
            _ => ErrorCode::InvalidUrl,
        };
        Self::new(code, error.to_string()).on("url")
    }
}

impl From<AliasError> for Refusal {
    fn from(error: AliasError) -> Self {
        let code = match error {
            AliasError::Reserved => ErrorCode::AliasTaken,
            _ => ErrorCode::InvalidAlias,
        };
        Self::new(code, error.to_string()).on("alias")
    }
}
