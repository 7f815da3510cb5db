//! Creating and looking up one link.

use http::header::LOCATION;
use http::{HeaderValue, Method, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use shorthop_http::Response;
use shorthop_service::ErrorCode::*;
use shorthop_service::input::LinkRequest;
use shorthop_service::views::{Link, Shortened};
use shorthop_service::{Error, Metered, Refusal, Scope};

use crate::decode::Encoding;
use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::input::{JsonOrForm, LinkCode, Query};
use crate::reply::{self, Output, Reply, Success};

const CREATE: Operation = Operation {
    id: "createLink",
    method: Method::POST,
    path: "/links",
    summary: "Create a short link",
    description: "Retries are safe: the same request returns the same link, and only a new link \
            spends allowance. A repeat with another title or other tags gives the link as it was. \
            Links are public, so a destination should hold no secret.",
    key: Key::For(Scope::Create),
    answers: &["The link existed already.", "The link is new, and stored."],
    refusals: &[
        MissingUrl,
        InvalidUrl,
        AlreadyShort,
        UrlTooLong,
        UnsafeDestination,
        InvalidAlias,
        AliasTaken,
        InvalidParameter,
        Forbidden,
    ],
};

pub(super) fn create() -> Endpoint {
    CREATE.handled_by(create_link)
}

/// A generated client has one type for each operation's reply, so text is an operation of its own.
pub(super) fn create_as_text() -> Endpoint {
    let mut endpoint = Operation {
        id: "createLinkAsText",
        path: "/links.txt",
        summary: "Create a short link, as text",
        description: "The same as `POST /links?format=text`: a success is the short URL alone, and a \
            refusal is JSON. It takes a form too.",
        ..CREATE
    }
    .handled_by(create_link_as_text);
    // A form is read, but only JSON is described: for an operation with two kinds of body and no
    // parameter, openapi-python-client writes code that does not load.
    endpoint.takes.body = endpoint.takes.body.map(|(schema, _)| (schema, Encoding::Json));
    endpoint
}

pub(super) fn look_up() -> Endpoint {
    Operation {
        id: "lookUpLink",
        method: Method::GET,
        path: "/links/{code}",
        summary: "Look up a link",
        description: "Gives an active link's destination and clicks. A lookup is never a click.",
        key: Key::Optional,
        answers: &["The link."],
        refusals: &[NotFound],
    }
    .handled_by(look_up_link)
}

#[derive(Deserialize, JsonSchema)]
struct Format {
    /// With `text`, a success is the short URL alone, as plain text. Anything else means JSON. A
    /// generated client expects JSON here, and gets text from `POST /links.txt`.
    #[serde(default)]
    #[schemars(example = &"json")]
    format: String,
}

type Body = Result<JsonOrForm<LinkRequest>, Refusal>;

/// 201 for a new link and 200 for one that existed, as JSON or as text.
struct Made<const DESCRIBED_AS_TEXT: bool> {
    link: Metered<Shortened>,
    as_text: bool,
}

async fn create_link(
    call: Call,
    (body, Query(Format { format })): (Body, Query<Format>),
) -> Result<Made<false>, Error> {
    Ok(Made { link: shorten(call, body).await?, as_text: format == "text" })
}

async fn create_link_as_text(call: Call, body: Body) -> Result<Made<true>, Error> {
    Ok(Made { link: shorten(call, body).await?, as_text: true })
}

async fn shorten(call: Call, body: Body) -> Result<Metered<Shortened>, Error> {
    match body {
        Ok(JsonOrForm(wanted)) => call.shortener().shorten(&call.caller, wanted.into()).await,
        Err(refusal) => Err(call.shortener().refuse_link(&call.caller, refusal).await),
    }
}

async fn look_up_link(call: Call, LinkCode(code): LinkCode) -> Result<Reply<Link>, Error> {
    Ok(call.shortener().lookup(&call.caller, &code).await?.into())
}

impl<const DESCRIBED_AS_TEXT: bool> Output for Made<DESCRIBED_AS_TEXT> {
    fn successes() -> Vec<Success> {
        let success = |status| match DESCRIBED_AS_TEXT {
            true => Success::text(status, "text/plain"),
            false => Success::json::<Link>(status),
        };
        vec![
            success(StatusCode::OK),
            Success { has_location: true, ..success(StatusCode::CREATED) },
        ]
    }

    fn into_response(self) -> Response {
        let Shortened { link, created, .. } = &self.link.value;
        let status = if *created { StatusCode::CREATED } else { StatusCode::OK };
        let mut response = if self.as_text {
            reply::bytes(status, reply::TEXT, link.short_url.clone().into())
        } else {
            reply::json(status, link)
        };
        if *created {
            let location = HeaderValue::try_from(&link.short_url);
            response.headers_mut().extend(location.map(|url| (LOCATION, url)));
        }
        reply::with_allowance(response, self.link.allowance)
    }
}
