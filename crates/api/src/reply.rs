//! What a handler can give. Each type writes itself as a reply, and describes itself.

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderValue, StatusCode};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use shorthop_http::{Response, json_error, rate_limit_headers};
use shorthop_service::{Allowance, Metered};

use crate::schema::Describe;

pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json; charset=utf-8");
pub(crate) const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");

pub(crate) trait Output {
    fn successes() -> Vec<Success>;
    fn into_response(self) -> Response;
}

/// One way in which an endpoint succeeds.
pub(crate) struct Success {
    pub(crate) status: StatusCode,
    /// Its media type and its schema.
    pub(crate) body: Option<(&'static str, Describe)>,
    pub(crate) has_location: bool,
}

/// JSON, with the rate-limit headers where a limit applies.
pub(crate) struct Reply<T, const STATUS: u16 = 200>(pub(crate) T, pub(crate) Option<Allowance>);

pub(crate) struct NoContent(pub(crate) Option<Allowance>);

impl Success {
    pub(crate) fn json<T: JsonSchema>(status: StatusCode) -> Self {
        Self {
            body: Some(("application/json", SchemaGenerator::subschema_for::<T>)),
            ..Self::empty(status)
        }
    }

    pub(crate) fn text(status: StatusCode, media_type: &'static str) -> Self {
        Self { body: Some((media_type, String::json_schema)), ..Self::empty(status) }
    }

    pub(crate) fn empty(status: StatusCode) -> Self {
        Self { status, body: None, has_location: false }
    }
}

impl<T, const STATUS: u16> From<Metered<T>> for Reply<T, STATUS> {
    fn from(result: Metered<T>) -> Self {
        Self(result.value, result.allowance)
    }
}

impl<T: Serialize + JsonSchema, const STATUS: u16> Output for Reply<T, STATUS> {
    fn successes() -> Vec<Success> {
        vec![Success::json::<T>(shorthop_http::status(STATUS))]
    }

    fn into_response(self) -> Response {
        with_allowance(json(shorthop_http::status(STATUS), &self.0), self.1)
    }
}

impl Output for NoContent {
    fn successes() -> Vec<Success> {
        vec![Success::empty(StatusCode::NO_CONTENT)]
    }

    fn into_response(self) -> Response {
        with_allowance(no_content(), self.0)
    }
}

pub(crate) fn json(status: StatusCode, value: &impl Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(body) => bytes(status, JSON, body.into()),
        Err(_) => json_error(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            "The reply could not be written.",
        ),
    }
}

pub(crate) fn bytes(status: StatusCode, media_type: HeaderValue, body: Bytes) -> Response {
    let mut response = no_content();
    (*response.status_mut(), *response.body_mut()) = (status, body.into());
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
        .headers_mut()
        .insert(X_CONTENT_TYPE_OPTIONS, const { HeaderValue::from_static("nosniff") });
    response
}

pub(crate) fn no_content() -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    response.headers_mut().insert(CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
    response
}

pub(crate) fn with_allowance(mut response: Response, allowance: Option<Allowance>) -> Response {
    if let Some(allowance) = allowance {
        rate_limit_headers(
            response.headers_mut(),
            allowance.limit,
            allowance.remaining,
            allowance.resets_at_second(),
        );
    }
    response
}
