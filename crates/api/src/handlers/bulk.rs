//! Creating many links in one call.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_service::ErrorCode::{InvalidParameter, InvalidUrl, MissingUrls, TooManyUrls};
use shorthop_service::views::Shortened;
use shorthop_service::{Error, MAX_BULK_URLS, Refusal, Scope, input};

use crate::endpoint::{Call, Endpoint, Key, Operation};
use crate::input::Json;
use crate::refusals::ErrorBody;
use crate::reply::Reply;

pub(super) fn create() -> Endpoint {
    Operation {
        id: "createLinks",
        method: Method::POST,
        path: "/links/bulk",
        summary: "Create up to 100 links",
        description: "A bad URL gets an error in its place and does not fail the rest. Without a key, a \
            call needs and spends the whole minute's allowance, and one of the day's for each URL. With \
            a key it spends one for each URL. A call that does not fit is rejected whole, at no cost.",
        key: Key::For(Scope::Create),
        answers: &["A result for each URL."],
        refusals: &[MissingUrls, TooManyUrls, InvalidParameter],
    }
    .handled_by(create_links)
}

/// URLs to shorten.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "urls": ["https://example.com/one", "https://example.com/two"] }))]
struct BulkRequest {
    /// The destinations. Custom endings are not possible here.
    #[schemars(with = "Vec<String>", length(min = 1, max = MAX_BULK_URLS))]
    urls: Option<Value>,
    /// One of the account's branded domains; empty or null for the usual one. Read only with a key.
    #[schemars(with = "Option<String>")]
    domain: Option<Value>,
}

/// What became of each URL.
#[derive(Serialize, JsonSchema)]
struct BulkResult {
    /// One item for each URL, in the order sent.
    links: Vec<BulkItem>,
}

/// A link, or the reason why there is none.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum BulkItem {
    Link(Box<Shortened>),
    /// A URL that was refused.
    Refused {
        /// The input, as it was sent.
        url: String,
        error: ErrorBody,
    },
}

async fn create_links(
    call: Call,
    Json(request): Json<BulkRequest>,
) -> Result<Reply<BulkResult>, Error> {
    let Some(Value::Array(sent)) = request.urls else {
        return Err(Refusal::new(MissingUrls, "The body needs urls, an array of strings.")
            .on("urls")
            .into());
    };
    // What is not a string still takes its place, and its share of the allowance.
    let urls: Vec<&str> = sent.iter().map(|item| item.as_str().unwrap_or_default()).collect();
    let domain = request.domain.filter(|_| !call.caller.is_anonymous());
    let domain = input::text(domain.as_ref(), "domain", InvalidParameter)?;
    let results = call.shortener().shorten_all_on(&call.caller, domain, &urls).await?;

    let items = sent.into_iter().zip(results.value).map(|pair| match pair {
        (_, Ok(shortened)) => BulkItem::Link(Box::new(shortened)),
        (Value::String(url), Err(refusal)) => BulkItem::Refused { url, error: (&refusal).into() },
        (other, Err(_)) => {
            let refusal = Refusal::new(InvalidUrl, "The url must be a string.").on("url");
            BulkItem::Refused { url: other.to_string(), error: (&refusal).into() }
        }
    });
    Ok(Reply(BulkResult { links: items.collect() }, results.allowance))
}
