//! Expanding a short link.

use http::{Method, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use shorthop_http::Response;
use shorthop_service::Error;
use shorthop_service::ErrorCode::{InvalidUrl, UrlTooLong};
use shorthop_service::views::Expansion;

use crate::call::Call;
use crate::endpoint::{Endpoint, Key, Success, query};
use crate::reply;

pub(super) static EXPAND: Endpoint = Endpoint {
    id: "expandLink",
    method: Method::GET,
    path: "/expand",
    summary: "Expand a short link",
    description: "Follows up to 10 redirects from anyone's short link, reads no page, and checks the \
        last domain against the blocklist. It is never a click on a link of this service.",
    key: Key::Optional,
    query: query::<Asked>(),
    body: None,
    successes: &[Success::json::<Expansion>(StatusCode::OK, "The chain, however it ended.")],
    refusals: &[InvalidUrl, UrlTooLong],
    handler: |call| Box::pin(expand_link(call)),
};

#[derive(Deserialize, JsonSchema)]
struct Asked {
    /// The link to expand. Without a scheme it is https.
    #[schemars(with = "String", length(min = 1, max = 4096), example = &"https://example.com/abc")]
    url: Option<String>,
}

async fn expand_link(call: &Call<'_>) -> Result<Response, Error> {
    let url = call.query::<Asked>()?.url.unwrap_or_default();
    Ok(reply::metered(&call.shortener.expand(&call.caller, &url).await?))
}
