//! Changing and deleting an account's links.

use http::{Method, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use shorthop_http::Response;
use shorthop_service::ErrorCode::*;
use shorthop_service::views::Link;
use shorthop_service::{Error, LinkChange};

use crate::call::Call;
use crate::endpoint::{Encoding, Endpoint, Key, Success, body};
use crate::{input, reply};

pub(super) static EDIT: Endpoint = Endpoint {
    id: "editLink",
    method: Method::PATCH,
    path: "/account/links/{code}",
    summary: "Change a link",
    description: "A new destination passes every check that a new link does. An expired link can be \
        changed, but not a disabled one. Every server follows within a second.",
    key: Key::Required,
    query: None,
    body: body::<EditRequest>(Encoding::Json),
    successes: &[Success::json::<Link>(StatusCode::OK, "The link as it is now.")],
    refusals: &[
        NotFound,
        MissingUrl,
        InvalidUrl,
        AlreadyShort,
        UrlTooLong,
        UnsafeDestination,
        InvalidParameter,
    ],
    handler: |call| Box::pin(edit_link(call)),
};

pub(super) static DELETE: Endpoint = Endpoint {
    id: "deleteLink",
    method: Method::DELETE,
    path: "/account/links/{code}",
    summary: "Delete a link",
    description: "Disables the link, and keeps its statistics. Its code is never given to another.",
    key: Key::Required,
    query: None,
    body: None,
    successes: &[Success {
        status: StatusCode::NO_CONTENT,
        description: "The link is disabled.",
        body: None,
        or_text: false,
    }],
    refusals: &[NotFound],
    handler: |call| Box::pin(delete_link(call)),
};

/// What to change. A field that is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "url": "https://example.com/moved", "expires_at": "2030-01-31T18:00:00Z" }))]
struct EditRequest {
    /// The new destination.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String", length(min = 1, max = 4096))]
    url: Option<Value>,
    /// When the link stops redirecting; null for never.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    expires_at: Option<Value>,
}

fn even_null<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

async fn edit_link(call: &Call<'_>) -> Result<Response, Error> {
    let (request, mut change) = (call.body::<EditRequest>(Encoding::Json)?, LinkChange::default());
    let text = |value: Option<Value>, field, code| {
        value.map(|it| input::text(Some(it), field, code)).transpose()
    };
    change.url = text(request.url, "url", InvalidUrl)?;
    change.expires_at = text(request.expires_at, "expires_at", InvalidParameter)?;
    Ok(reply::metered(&call.shortener.edit_link(&call.caller, &call.code, &change).await?))
}

async fn delete_link(call: &Call<'_>) -> Result<Response, Error> {
    let deleted = call.shortener.delete_link(&call.caller, &call.code).await?;
    Ok(reply::with_allowance(reply::no_content(), deleted.allowance))
}
