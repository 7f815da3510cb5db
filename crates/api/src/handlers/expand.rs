//! Expanding a short link.

use http::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use shorthop_service::Error;
use shorthop_service::ErrorCode::{InvalidUrl, UrlTooLong};
use shorthop_service::views::Expansion;

use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::input::Query;
use crate::reply::Reply;

pub(super) fn expand() -> Endpoint {
    Operation {
        id: "expandLink",
        method: Method::GET,
        path: "/expand",
        summary: "Expand a short link",
        description: "Follows up to 10 redirects from anyone's short link, reads no page, and checks the \
            last domain against the blocklist. It is never a click on a link of this service.",
        key: Key::Optional,
        answers: &["The chain, however it ended."],
        refusals: &[InvalidUrl, UrlTooLong],
    }
    .handled_by(expand_link)
}

#[derive(Deserialize, JsonSchema)]
struct Asked {
    /// The link to expand. Without a scheme it is https.
    #[schemars(with = "String", length(min = 1, max = 4096), example = &"https://example.com/abc")]
    url: Option<String>,
}

async fn expand_link(call: Call, Query(asked): Query<Asked>) -> Result<Reply<Expansion>, Error> {
    Ok(call.shortener().expand(&call.caller, &asked.url.unwrap_or_default()).await?.into())
}
