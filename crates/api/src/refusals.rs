//! Error replies: the status and the meaning of each code.

use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use schemars::JsonSchema;
use serde::Serialize;
use shorthop_http::{Cause, Response};
use shorthop_service::{Error, ErrorCode, Refusal};

use crate::reply;

/// The body of every error.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub(crate) struct ErrorReply {
    pub(crate) error: ErrorBody,
}

/// Why something was refused.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ErrorBody {
    /// A stable code to branch on. More may be added.
    #[schemars(with = "String", example = &"invalid_url")]
    code: ErrorCode,
    /// A sentence for people. It may be reworded.
    #[schemars(example = &"The URL's scheme must be http or https.")]
    message: String,
    /// The input to fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String", example = &"url")]
    field: Option<&'static str>,
}

impl From<&Refusal> for ErrorBody {
    fn from(refusal: &Refusal) -> Self {
        Self { code: refusal.code(), message: refusal.message().to_owned(), field: refusal.field() }
    }
}

pub(crate) fn response(error: &Error) -> Response {
    let (status, _) = explain(error.code());
    let mut response = reply::json(status, &ErrorReply { error: error.refusal().into() });
    let headers = response.headers_mut();
    headers.extend(
        error.retry_after_seconds().map(|seconds| (RETRY_AFTER, HeaderValue::from(seconds))),
    );
    if status == StatusCode::UNAUTHORIZED {
        headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    if let Some(cause) = error.cause() {
        response.extensions_mut().insert(Cause(cause));
    }
    reply::with_allowance(response, error.allowance())
}

/// A code's status, and its meaning as the description gives it.
pub(crate) fn explain(code: ErrorCode) -> (StatusCode, &'static str) {
    use ErrorCode::*;
    let unprocessable = |meaning| (StatusCode::UNPROCESSABLE_ENTITY, meaning);
    match code {
        MissingUrl => (StatusCode::BAD_REQUEST, "There is no url."),
        MissingUrls => (StatusCode::BAD_REQUEST, "There is no array of urls, or it is empty."),
        InvalidJson => (StatusCode::BAD_REQUEST, "The body is not a JSON object in UTF-8."),
        InvalidKey => {
            (StatusCode::UNAUTHORIZED, "The key is unknown or revoked, or one is needed.")
        }
        NotFound => {
            (StatusCode::NOT_FOUND, "There is no such link for this caller, or it is disabled.")
        }
        MethodNotAllowed => {
            (StatusCode::METHOD_NOT_ALLOWED, "The endpoint does not take this method.")
        }
        RequestTimeout => (StatusCode::REQUEST_TIMEOUT, "The body did not arrive in time."),
        AliasTaken => (StatusCode::CONFLICT, "The ending is taken or reserved."),
        TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "The body is larger than 65,536 bytes."),
        InvalidUrl => {
            unprocessable("The URL is malformed, not http or https, private, or has credentials.")
        }
        AlreadyShort => unprocessable("The URL is a short link of this service."),
        UrlTooLong => unprocessable("The URL has more than 4,096 characters."),
        UnsafeDestination => unprocessable("The destination is on the blocklist, or was blocked."),
        InvalidAlias => unprocessable("The ending breaks the format."),
        InvalidCode => {
            unprocessable("The value is neither a short link of this service nor a code.")
        }
        TooManyUrls => unprocessable("There are more than 100 URLs."),
        ReasonTooLong => unprocessable("The reason has more than 1,000 characters."),
        InvalidParameter => unprocessable("The input that field names is unusable."),
        RateLimited => (StatusCode::TOO_MANY_REQUESTS, "A limit was reached."),
        Overloaded => (StatusCode::SERVICE_UNAVAILABLE, "The server is shedding load."),
        _ => (StatusCode::INTERNAL_SERVER_ERROR, "The server failed."),
    }
}
