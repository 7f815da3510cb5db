//! What a handler can take. Each type reads itself from a request, and describes itself.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use percent_encoding::percent_decode_str;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shorthop_domain::{DomainName, Tag};
use shorthop_http::{BodyError, MAX_BODY_BYTES};
use shorthop_service::{ErrorCode, Refusal, Shortener, input};

use crate::decode::{self, Encoding};
use crate::schema::Describe;

pub(crate) trait Input: Sized {
    fn describe(takes: &mut Takes);
    fn read(request: &Incoming<'_>) -> Result<Self, Refusal>;
}

pub(crate) struct Incoming<'a> {
    pub(crate) shortener: &'a Shortener,
    pub(crate) head: &'a Parts,
    /// The path's parameter, still percent-encoded.
    pub(crate) parameter: &'a str,
    pub(crate) body: Result<Bytes, BodyError>,
}

/// What an endpoint takes, for its description.
#[derive(Default)]
pub(crate) struct Takes {
    /// The parameter in its path, and any that qualifies it.
    pub(crate) path: Vec<Value>,
    pub(crate) query: Option<Describe>,
    pub(crate) body: Option<(Describe, Encoding)>,
}

/// The `{code}` of the path with the query's `domain`; empty if it could be no link's.
pub(crate) struct LinkCode(pub(crate) String);

/// The `{name}` of the path; empty if it is not UTF-8.
pub(crate) struct TagName(pub(crate) String);

/// The `{name}` of the path; empty if it is not UTF-8.
pub(crate) struct AccountName(pub(crate) String);

/// The `{host}` of the path; empty if it is not UTF-8.
pub(crate) struct DomainHost(pub(crate) String);

/// The `{id}` of the path; empty if it is not UTF-8.
pub(crate) struct Id(pub(crate) String);

pub(crate) struct Query<T>(pub(crate) T);

pub(crate) struct Json<T>(pub(crate) T);

pub(crate) struct JsonOrForm<T>(pub(crate) T);

impl Input for LinkCode {
    fn describe(takes: &mut Takes) {
        let schema =
            json!({ "type": "string", "minLength": 1, "maxLength": 128, "examples": ["k7m2p"] });
        takes.in_path("code", "The link's code, in any letter case, percent-encoded.", schema);
        takes.path.push(json!({
            "name": "domain",
            "in": "query",
            "required": false,
            "description": "The link's branded domain, if it is on one.",
            "schema": { "type": "string" },
        }));
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        let code = percent_decode_str(request.parameter).decode_utf8_lossy();
        let query = form_urlencoded::parse(request.head.uri.query().unwrap_or_default().as_bytes());
        let domain = query.filter(|(name, _)| name == "domain").last().unwrap_or_default().1;
        Ok(Self(request.shortener.link_name(&code, &domain)))
    }
}

impl Input for DomainHost {
    fn describe(takes: &mut Takes) {
        let schema = json!({
            "type": "string", "minLength": 1, "maxLength": DomainName::MAX_BYTES,
            "examples": ["go.example.com"],
        });
        takes.in_path("host", "The domain's name.", schema);
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        Ok(Self(request.decoded_parameter()))
    }
}

impl Input for TagName {
    fn describe(takes: &mut Takes) {
        let schema = json!({
            "type": "string", "minLength": 1, "maxLength": Tag::MAX_CHARS,
            "examples": ["print"],
        });
        takes.in_path("name", "The tag, in any letter case, percent-encoded.", schema);
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        Ok(Self(request.decoded_parameter()))
    }
}

impl Input for AccountName {
    fn describe(takes: &mut Takes) {
        let schema = json!({ "type": "string", "minLength": 1, "maxLength": 64, "examples": ["newsletter"] });
        takes.in_path("name", "The account's name, percent-encoded.", schema);
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        Ok(Self(request.decoded_parameter()))
    }
}

impl Input for Id {
    fn describe(takes: &mut Takes) {
        let schema = json!({ "type": "string", "minLength": 1, "examples": ["ID"] });
        takes.in_path(
            "id",
            "The `id` that its list gives. A key's name or a member's email will also do.",
            schema,
        );
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        Ok(Self(request.decoded_parameter()))
    }
}

impl<T: DeserializeOwned + JsonSchema> Input for Query<T> {
    fn describe(takes: &mut Takes) {
        takes.query = Some(T::json_schema);
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        let query = request.head.uri.query().unwrap_or_default();
        input::from_form(form_urlencoded::parse(query.as_bytes())).map(Self)
    }
}

impl<T: DeserializeOwned + JsonSchema> Input for Json<T> {
    fn describe(takes: &mut Takes) {
        takes.body = Some((SchemaGenerator::subschema_for::<T>, Encoding::Json));
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        request.decode(Encoding::Json).map(Self)
    }
}

impl<T: DeserializeOwned + JsonSchema> Input for JsonOrForm<T> {
    fn describe(takes: &mut Takes) {
        takes.body = Some((SchemaGenerator::subschema_for::<T>, Encoding::JsonOrForm));
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        request.decode(Encoding::JsonOrForm).map(Self)
    }
}

/// For a handler that wants to see the refusal.
impl<T: Input> Input for Result<T, Refusal> {
    fn describe(takes: &mut Takes) {
        T::describe(takes);
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        Ok(T::read(request))
    }
}

impl<A: Input, B: Input> Input for (A, B) {
    fn describe(takes: &mut Takes) {
        A::describe(takes);
        B::describe(takes);
    }

    fn read(request: &Incoming<'_>) -> Result<Self, Refusal> {
        Ok((A::read(request)?, B::read(request)?))
    }
}

impl Input for () {
    fn describe(_: &mut Takes) {}

    fn read(_: &Incoming<'_>) -> Result<Self, Refusal> {
        Ok(())
    }
}

impl Takes {
    fn in_path(&mut self, name: &str, description: &str, schema: Value) {
        self.path.push(json!({
            "name": name,
            "in": "path",
            "required": true,
            "description": description,
            "schema": schema,
        }));
    }
}

impl Incoming<'_> {
    /// Empty if it is not UTF-8.
    fn decoded_parameter(&self) -> String {
        percent_decode_str(self.parameter).decode_utf8().unwrap_or_default().into()
    }

    fn decode<T: DeserializeOwned>(&self, encoding: Encoding) -> Result<T, Refusal> {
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
        decode::body(bytes, media_type.unwrap_or_default(), encoding)
    }
}
