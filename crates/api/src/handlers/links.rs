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

use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::input::{JsonOrForm, LinkCode, Query};
use crate::reply::{self, Output, Reply, Success};

pub(super) fn create() -> Endpoint {
    Operation {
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
    }
    .handled_by(create_link)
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
    /// With `text`, a success is the short URL alone, as plain text. Anything else means JSON.
    #[serde(default)]
    #[schemars(example = &"json")]
    format: String,
}

/// 201 for a new link and 200 for one that existed, as JSON or as text.
struct Made {
    link: Metered<Shortened>,
    as_text: bool,
}

async fn create_link(
    call: Call,
    (body, Query(Format { format })): (Result<JsonOrForm<LinkRequest>, Refusal>, Query<Format>),
) -> Result<Made, Error> {
    let link = match body {
        Ok(JsonOrForm(wanted)) => call.shortener().shorten(&call.caller, wanted.into()).await?,
        Err(refusal) => return Err(call.shortener().refuse_link(&call.caller, refusal).await),
    };
    Ok(Made { link, as_text: format == "text" })
}

async fn look_up_link(call: Call, LinkCode(code): LinkCode) -> Result<Reply<Link>, Error> {
    Ok(call.shortener().lookup(&call.caller, &code).await?.into())
}

impl Output for Made {
    fn successes() -> Vec<Success> {
        let success = |status| Success { or_text: true, ..Success::json::<Link>(status) };
        vec![success(StatusCode::OK), success(StatusCode::CREATED)]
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
