//! Creating and looking up one link.

use http::header::LOCATION;
use http::{HeaderValue, Method, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use shorthop_http::Response;
use shorthop_service::ErrorCode::*;
use shorthop_service::views::Link;
use shorthop_service::{Error, NewLink, Refusal};

use crate::call::Call;
use crate::endpoint::{Encoding, Endpoint, Key, Success, body, query};
use crate::{input, reply};

pub(super) static CREATE: Endpoint = Endpoint {
    id: "createLink",
    method: Method::POST,
    path: "/links",
    summary: "Create a short link",
    description: "Retries are safe: the same request returns the same link, and only a new link \
        spends allowance. Links are public, so a destination should hold no secret.",
    key: Key::Optional,
    query: query::<Format>(),
    body: body::<LinkRequest>(Encoding::JsonOrForm),
    successes: &[
        Success::json::<Link>(StatusCode::OK, "The link existed already.").or_text(),
        Success::json::<Link>(StatusCode::CREATED, "The link is new, and stored.").or_text(),
    ],
    refusals: &[
        MissingUrl,
        InvalidUrl,
        AlreadyShort,
        UrlTooLong,
        UnsafeDestination,
        InvalidAlias,
        AliasTaken,
        InvalidParameter,
    ],
    handler: |call| Box::pin(create_link(call)),
};

pub(super) static LOOK_UP: Endpoint = Endpoint {
    id: "lookUpLink",
    method: Method::GET,
    path: "/links/{code}",
    summary: "Look up a link",
    description: "Gives an active link's destination and clicks. A lookup is never a click.",
    key: Key::Optional,
    query: None,
    body: None,
    successes: &[Success::json::<Link>(StatusCode::OK, "The link.")],
    refusals: &[NotFound],
    handler: |call| Box::pin(look_up_link(call)),
};

/// A link to create.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "url": "https://example.com/a/long/path" }))]
struct LinkRequest {
    /// An http or https destination. Without a scheme it is https.
    #[schemars(with = "String", length(min = 1, max = 4096))]
    url: Option<Value>,
    /// A custom ending of 3 to 40 characters, unique in any letter case. Empty or null is none.
    #[schemars(with = "Option<String>", pattern("^([A-Za-z0-9][A-Za-z0-9_-]{2,39})?$"))]
    alias: Option<Value>,
    /// When the link stops redirecting. Read only with a key.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    expires_at: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
struct Format {
    /// With `text`, a success is the short URL alone, as plain text. Anything else means JSON.
    #[serde(default)]
    #[schemars(example = &"json")]
    format: String,
}

async fn create_link(call: &Call<'_>) -> Result<Response, Error> {
    let wanted = match read_request(call) {
        Ok(wanted) => wanted,
        Err(refusal) => return Err(call.shortener.refuse_link(&call.caller, refusal).await),
    };
    let as_text = call.query::<Format>()?.format == "text";
    let made = call.shortener.shorten(&call.caller, wanted).await?;

    let link = &made.value.link;
    let status = if made.value.created { StatusCode::CREATED } else { StatusCode::OK };
    let mut response = if as_text {
        reply::bytes(status, reply::TEXT, link.short_url.clone().into())
    } else {
        reply::json(status, link)
    };
    if made.value.created {
        response
            .headers_mut()
            .extend(HeaderValue::try_from(&link.short_url).map(|url| (LOCATION, url)));
    }
    Ok(reply::with_allowance(response, made.allowance))
}

fn read_request(call: &Call<'_>) -> Result<NewLink, Refusal> {
    let request: LinkRequest = call.body(Encoding::JsonOrForm)?;
    let expires_at = request.expires_at.filter(|_| !call.caller.is_anonymous());
    Ok(NewLink::to(input::text(request.url, "url", InvalidUrl)?)
        .alias(input::text(request.alias, "alias", InvalidAlias)?)
        .expires_at(input::text(expires_at, "expires_at", InvalidParameter)?))
}

async fn look_up_link(call: &Call<'_>) -> Result<Response, Error> {
    Ok(reply::metered(&call.shortener.lookup(&call.caller, &call.code).await?))
}
