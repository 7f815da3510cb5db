//! The two ways to say no: to the assistant, and to the HTTP client beneath it.

use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use rmcp::model::{CallToolResult, ContentBlock};
use shorthop_http::{Cause, Response, json_error, rate_limit_headers};
use shorthop_service::{Error, ErrorCode, Shortener};

/// Text only: some clients hold `structuredContent` against the output schema even in an error.
pub(crate) fn as_tool_result(shortener: &Shortener, error: &Error) -> CallToolResult {
    shortener.count_refusal(error.code());
    // The HTTP status is 200, so the server will not log this.
    if let (ErrorCode::Internal, Some(cause)) = (error.code(), error.cause()) {
        tracing::error!(cause, "an MCP tool failed");
    }
    let (code, message) = (error.code().as_str(), error.refusal().message());
    let text = match error.refusal().field() {
        Some(argument) => format!("{code}: {message} (argument: {argument})"),
        None => format!("{code}: {message}"),
    };
    CallToolResult::error(vec![ContentBlock::text(text)])
}

pub(crate) fn as_response(shortener: &Shortener, error: &Error) -> Response {
    shortener.count_refusal(error.code());
    let status = shorthop_http::status(error.code().status());
    let mut response = json_error(status, error.code().as_str(), error.refusal().message());
    let headers = response.headers_mut();
    if let Some(left) = error.allowance() {
        rate_limit_headers(headers, left.limit, left.remaining, left.resets_at_second());
    }
    if let Some(seconds) = error.retry_after_seconds() {
        headers.insert(RETRY_AFTER, seconds.into());
    }
    if status == StatusCode::UNAUTHORIZED {
        headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    if let Some(cause) = error.cause() {
        response.extensions_mut().insert(Cause(cause));
    }
    response
}
