//! What the table says of each endpoint.

use futures_util::future::BoxFuture;
use http::{Method, StatusCode};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use shorthop_http::Response;
use shorthop_service::{Error, ErrorCode};

use crate::call::Call;
pub(crate) use crate::input::Encoding;

pub(crate) struct Endpoint {
    pub(crate) id: &'static str,
    pub(crate) method: Method,
    /// Relative to the API's base. `{code}` is the only parameter.
    pub(crate) path: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) description: &'static str,
    pub(crate) key: Key,
    pub(crate) query: Option<Describe>,
    pub(crate) body: Option<(Describe, Encoding)>,
    pub(crate) successes: &'static [Success],
    /// Besides those that follow from `key` and `body`.
    pub(crate) refusals: &'static [ErrorCode],
    pub(crate) handler: for<'a> fn(&'a Call<'a>) -> BoxFuture<'a, Result<Response, Error>>,
}

/// What an endpoint makes of an API key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    /// It has no limits either.
    Ignored,
    Optional,
    Required,
}

pub(crate) struct Success {
    pub(crate) status: StatusCode,
    pub(crate) description: &'static str,
    pub(crate) body: Option<Describe>,
    /// Whether `format=text` makes it the short URL alone.
    pub(crate) or_text: bool,
}

pub(crate) type Describe = fn(&mut SchemaGenerator) -> Schema;

impl Endpoint {
    /// Every code that it can refuse with.
    pub(crate) fn error_codes(&self) -> Vec<ErrorCode> {
        use ErrorCode::*;
        let mut codes = [self.refusals, &[Internal, Overloaded]].concat();
        if self.key != Key::Ignored {
            codes.extend([InvalidKey, RateLimited]);
        }
        if self.body.is_some() {
            codes.extend([InvalidJson, TooLarge, RequestTimeout]);
        }
        codes.sort_unstable();
        codes
    }
}

impl Success {
    pub(crate) const fn json<T: JsonSchema>(status: StatusCode, description: &'static str) -> Self {
        Self {
            status,
            description,
            body: Some(SchemaGenerator::subschema_for::<T>),
            or_text: false,
        }
    }

    pub(crate) const fn or_text(self) -> Self {
        Self { or_text: true, ..self }
    }
}

pub(crate) const fn query<T: JsonSchema>() -> Option<Describe> {
    Some(T::json_schema)
}

pub(crate) const fn body<T: JsonSchema>(encoding: Encoding) -> Option<(Describe, Encoding)> {
    Some((SchemaGenerator::subschema_for::<T>, encoding))
}
