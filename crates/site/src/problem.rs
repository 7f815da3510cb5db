//! Why a request was not carried out, as a page tells it.

use http::StatusCode;
use http::header::RETRY_AFTER;
use shorthop_http::{BodyError, Cause, MAX_BODY_BYTES};
use shorthop_pages::Response;
use shorthop_service::{BaseUrl, Error, ErrorCode, Refusal, Shortener};

#[derive(Debug)]
pub(crate) struct Problem(Box<Error>);

impl Problem {
    pub(crate) fn no_such_page() -> Self {
        Refusal::new(ErrorCode::NotFound, "Nothing is at this address.").into()
    }

    pub(crate) fn wrong_method() -> Self {
        let message = "This address cannot be used in that way.";
        Refusal::new(ErrorCode::MethodNotAllowed, message).into()
    }

    pub(crate) fn not_utf8() -> Self {
        let message = "The form was not sent as UTF-8, so nothing was changed.";
        Refusal::new(ErrorCode::InvalidJson, message).into()
    }

    pub(crate) fn not_admin() -> Self {
        let message = "The console needs an admin key. Sign out, and sign in with one.";
        Refusal::new(ErrorCode::Forbidden, message).into()
    }

    pub(crate) fn other_site(site: &BaseUrl) -> Self {
        let message = format!("That form was not sent from {site}, so nothing was changed.");
        Refusal::new(ErrorCode::Forbidden, message).into()
    }

    pub(crate) fn message(&self) -> &str {
        self.0.refusal().message()
    }

    /// The input to fix; empty if the problem is with the form as a whole.
    pub(crate) fn field(&self) -> &str {
        self.0.refusal().field().unwrap_or_default()
    }

    pub(crate) fn status(&self) -> StatusCode {
        shorthop_http::status(match self.0.code() {
            // A 401 has to offer HTTP authentication, and the site has a form instead.
            ErrorCode::InvalidKey => ErrorCode::Forbidden.status(),
            code => code.status(),
        })
    }

    pub(crate) fn title(&self) -> &'static str {
        match self.0.code() {
            ErrorCode::NotFound => "Page not found",
            ErrorCode::InvalidKey | ErrorCode::Forbidden => "Not allowed",
            ErrorCode::RateLimited | ErrorCode::Overloaded => "Please wait a moment",
            _ => "That did not work",
        }
    }

    /// Tells the client, the log and the metrics what the page tells its reader.
    pub(crate) fn record(&self, response: &mut Response, shortener: &Shortener) {
        *response.status_mut() = self.status();
        if let Some(seconds) = self.0.retry_after_seconds() {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        if let Some(cause) = self.0.cause() {
            response.extensions_mut().insert(Cause(cause));
        }
        shortener.count_refusal(self.0.code());
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self(Box::new(error))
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
