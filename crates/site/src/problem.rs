//! Why a request was not carried out, as a page tells it.

use http::StatusCode;
use http::header::RETRY_AFTER;
use shorthop_http::{BodyError, Cause, MAX_BODY_BYTES};
use shorthop_pages::Response;
use shorthop_service::{BaseUrl, Error, ErrorCode, Refusal, Shortener};

#[derive(Debug)]
pub(crate) struct Problem {
    /// As the page words it.
    refusal: Refusal,
    error: Box<Error>,
}

impl Problem {
    pub(crate) fn no_such_page() -> Self {
        Self::gone("Nothing is at this address.")
    }

    pub(crate) fn gone(message: impl Into<String>) -> Self {
        Refusal::new(ErrorCode::NotFound, message.into()).into()
    }

    pub(crate) fn forbidden(message: impl Into<String>) -> Self {
        Refusal::new(ErrorCode::Forbidden, message.into()).into()
    }

    pub(crate) fn wrong_method() -> Self {
        let message = "This address cannot be used in that way.";
        Refusal::new(ErrorCode::MethodNotAllowed, message).into()
    }

    pub(crate) fn not_utf8() -> Self {
        let message = "The form was not sent as UTF-8, so nothing was changed.";
        Refusal::new(ErrorCode::InvalidJson, message).into()
    }

    pub(crate) fn no_such_action() -> Self {
        Self::invalid("The console has no such action.")
    }

    pub(crate) fn not_admin() -> Self {
        Self::forbidden("The console needs an admin key, or an owner of an admin account.")
    }

    pub(crate) fn other_site(site: &BaseUrl) -> Self {
        Self::forbidden(format!("That form was not sent from {site}, so nothing was changed."))
    }

    /// The form is not for whoever is signed in now, if anyone is.
    pub(crate) fn wrong_account(message: String) -> Self {
        Refusal::new(ErrorCode::InvalidKey, message).into()
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Refusal::new(ErrorCode::InvalidParameter, message.into()).into()
    }

    /// Blames an input.
    pub(crate) fn on(self, field: &'static str) -> Self {
        Self { refusal: self.refusal.on(field), ..self }
    }

    pub(crate) fn code(&self) -> ErrorCode {
        self.error.code()
    }

    pub(crate) fn message(&self) -> &str {
        self.refusal.message()
    }

    /// The input to fix; empty if the problem is with the form as a whole.
    pub(crate) fn field(&self) -> &str {
        self.refusal.field().unwrap_or_default()
    }

    pub(crate) fn status(&self) -> StatusCode {
        shorthop_http::status(match self.code() {
            // A 401 has to offer HTTP authentication, and the site has a form instead.
            ErrorCode::InvalidKey => ErrorCode::Forbidden.status(),
            code => code.status(),
        })
    }

    pub(crate) fn title(&self) -> &'static str {
        match self.code() {
            ErrorCode::NotFound => "Page not found",
            ErrorCode::InvalidKey | ErrorCode::Forbidden => "Not allowed",
            ErrorCode::RateLimited | ErrorCode::Overloaded => "Please wait a moment",
            _ => "That did not work",
        }
    }

    /// Tells the client, the log and the metrics what the page tells its reader.
    pub(crate) fn record(&self, response: &mut Response, shortener: &Shortener) {
        *response.status_mut() = self.status();
        if let Some(seconds) = self.error.retry_after_seconds() {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        if let Some(cause) = self.error.cause() {
            response.extensions_mut().insert(Cause(cause));
        }
        shortener.count_refusal(self.code());
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        // The API's messages for these fields describe formats that a page's inputs do not use.
        let reworded = |field, message| Refusal::new(error.code(), message).on(field);
        let refusal = match error.refusal().field() {
            Some("cursor") => reworded("cursor", "The list has no such page."),
            Some("expires_at") if error.refusal().message().contains("such as") => {
                reworded("expires_at", "Give the expiry as a date with a time, after 1969.")
            }
            Some("starts_at") if error.refusal().message().contains("such as") => {
                reworded("starts_at", "Give the start as a date with a time, after 1969.")
            }
            _ => error.refusal().clone(),
        };
        Self { refusal, error: Box::new(error) }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Error::from(refusal).into()
    }
}

impl From<BodyError> for Problem {
    fn from(error: BodyError) -> Self {
        let refusal = if error == BodyError::TooLarge {
            let kilobytes = MAX_BODY_BYTES / 1024;
            let message = format!("A form holds at most {kilobytes} KB. Go back and send less.");
            Refusal::new(ErrorCode::TooLarge, message)
        } else {
            Refusal::new(ErrorCode::RequestTimeout, "Only part of the form arrived. Send it again.")
        };
        refusal.into()
    }
}
