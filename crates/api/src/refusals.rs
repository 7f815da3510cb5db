//! Error replies.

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
    let status = shorthop_http::status(error.code().status());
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
