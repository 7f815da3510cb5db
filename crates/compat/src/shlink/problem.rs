//! Errors as Shlink writes them. Clients go by their `type`.

use serde_json::{Value, json};
use shorthop_http::{Response, status};
use shorthop_service::{Error, ErrorCode, Refusal};

use crate::call::{Call, reply};

/// Our name for each field that a link has, on creating and on editing alike.
pub(super) const LINK_FIELDS: [(&str, &str); 7] = [
    ("longUrl", "url"),
    ("title", "title"),
    ("tags", "tags"),
    ("validSince", "starts_at"),
    ("validUntil", "expires_at"),
    ("maxVisits", "max_clicks"),
    ("forwardQuery", "forward_query"),
];

/// The same for the others that a refusal may blame.
const OTHER_FIELDS: [(&str, &str); 7] = [
    ("customSlug", "alias"),
    ("searchTerm", "q"),
    ("startDate", "since"),
    ("itemsPerPage", "limit"),
    ("newName", "name"),
    ("baseUrlRedirect", "root"),
    ("regular404Redirect", "not_found"),
];

pub(super) type Outcome = Result<Response, Problem>;

pub(super) struct Problem {
    body: Box<Value>,
    status: u16,
    /// The service's own, if it came from there.
    error: Option<Box<Error>>,
}

impl Problem {
    pub(super) fn new(status: u16, kind: &str, title: &str, detail: &str) -> Self {
        let kind = format!("https://shlink.io/api/error/{kind}");
        let body = json!({ "type": kind, "title": title, "detail": detail, "status": status });
        Self { body: body.into(), status, error: None }
    }

    /// For what Shlink can do and this service cannot.
    pub(super) fn unsupported(detail: &str) -> Self {
        Self::new(501, "not-implemented", "Not implemented", detail)
    }

    /// Adds the fields of an object, but for those that are empty.
    pub(super) fn with(mut self, fields: Value) -> Self {
        let fields = fields.as_object().into_iter().flatten();
        fields
            .filter(|(_, value)| **value != "")
            .for_each(|(name, it)| self.body[name] = it.clone());
        self
    }

    /// `self` if `error` has this code, and otherwise the usual problem for it.
    pub(super) fn if_code(self, code: ErrorCode, error: Error) -> Self {
        if error.code() == code { Self { error: Some(error.into()), ..self } } else { error.into() }
    }

    pub(super) fn into_response(self, call: &Call) -> Response {
        let mut response =
            reply(status(self.status), "application/problem+json", self.body.to_string());
        self.error.inspect(|error| call.record(error, &mut response));
        response
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (code, detail) = (error.code(), error.refusal().message());
        let problem = match (code, code.status()) {
            (ErrorCode::InvalidKey, _) => {
                Self::new(401, "invalid-api-key", "Invalid API key", detail)
            }
            (_, 400 | 422) => {
                let field = error.refusal().field().map(|field| {
                    LINK_FIELDS
                        .iter()
                        .chain(&OTHER_FIELDS)
                        .find(|(_, ours)| *ours == field)
                        .map_or(field, |(theirs, _)| theirs)
                });
                let elements = json!({ "invalidElements": Vec::from_iter(field) });
                Self::new(400, "invalid-data", "Invalid data", detail).with(elements)
            }
            (_, number) => {
                let title = status(number).canonical_reason().unwrap_or_default();
                Self::new(number, &code.as_str().replace('_', "-"), title, detail)
            }
        };
        Self { error: Some(error.into()), ..problem }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Error::from(refusal).into()
    }
}
