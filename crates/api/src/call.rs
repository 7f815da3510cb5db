//! What a handler is given.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use shorthop_domain::Code;
use shorthop_http::{BodyError, MAX_BODY_BYTES};
use shorthop_service::{Caller, ErrorCode, Refusal, Shortener};

use crate::api::State;
use crate::endpoint::Encoding;
use crate::input;

pub(crate) struct Call<'a> {
    pub(crate) state: &'a State,
    pub(crate) shortener: &'a Shortener,
    pub(crate) caller: Caller,
    /// The `{code}` of the path; empty if it could be no link's.
    pub(crate) code: String,
    head: &'a Parts,
    body: Result<Bytes, BodyError>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        state: &'a State,
        caller: Caller,
        head: &'a Parts,
        code: Option<&str>,
        body: Result<Bytes, BodyError>,
    ) -> Self {
        let code = code.and_then(|code| Code::parse(&percent_decode_str(code).decode_utf8_lossy()));
        let code = code.map(|code| code.to_string()).unwrap_or_default();
        Self { state, shortener: &state.shortener, caller, code, head, body }
    }

    pub(crate) fn query<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        input::query(self.head.uri.query().unwrap_or_default())
    }

    pub(crate) fn body<T: DeserializeOwned>(&self, encoding: Encoding) -> Result<T, Refusal> {
        let bytes = self.body.as_ref().map_err(|error| match error {
            BodyError::TooLarge => Refusal::new(
                ErrorCode::TooLarge,
                format!("The body is larger than {MAX_BODY_BYTES} bytes."),
            ),
            BodyError::TimedOut => {
                Refusal::new(ErrorCode::RequestTimeout, "The body did not arrive in time.")
            }
            _ => Refusal::new(ErrorCode::InvalidJson, "The body was cut short."),
        })?;
        let media_type = self.head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        input::body(bytes, media_type.unwrap_or_default(), encoding)
    }
}
