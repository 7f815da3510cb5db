//! Reading an account, its links and their statistics.

use std::num::IntErrorKind;

use http::{Method, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use shorthop_http::Response;
use shorthop_service::ErrorCode::{InvalidParameter, NotFound};
use shorthop_service::views::{Account, LinkPage, Stats};
use shorthop_service::{Error, LinkSearch, Refusal};

use crate::call::Call;
use crate::endpoint::{Endpoint, Key, Success, query};
use crate::reply;

pub(super) static SHOW: Endpoint = Endpoint {
    id: "showAccount",
    method: Method::GET,
    path: "/account",
    summary: "Show your account",
    description: "Gives the key's tier, its limits on new links, and what is left of them.",
    key: Key::Required,
    query: None,
    body: None,
    successes: &[Success::json::<Account>(StatusCode::OK, "The account.")],
    refusals: &[],
    handler: |call| Box::pin(show_account(call)),
};

pub(super) static LIST: Endpoint = Endpoint {
    id: "listLinks",
    method: Method::GET,
    path: "/account/links",
    summary: "List your links",
    description: "Gives the account's links in every state, newest first, without deleted ones.",
    key: Key::Required,
    query: query::<Search>(),
    body: None,
    successes: &[Success::json::<LinkPage>(StatusCode::OK, "One page of links.")],
    refusals: &[InvalidParameter],
    handler: |call| Box::pin(list_links(call)),
};

pub(super) static STATS: Endpoint = Endpoint {
    id: "showStats",
    method: Method::GET,
    path: "/account/links/{code}/stats",
    summary: "Show a link's statistics",
    description: "Counts clicks by day, referrer, device and country. Without dates it covers all \
        time; with them, only clicks whose day is still known.",
    key: Key::Required,
    query: query::<Days>(),
    body: None,
    successes: &[Success::json::<Stats>(StatusCode::OK, "The statistics.")],
    refusals: &[NotFound, InvalidParameter],
    handler: |call| Box::pin(show_stats(call)),
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Search {
    /// Only links whose code or destination contains this, in any letter case.
    #[schemars(length(max = 200))]
    q: String,
    /// The most links on the page: 50 unless given. More than 200 gives 200.
    #[schemars(with = "u32", range(min = 1), example = 50)]
    limit: String,
    /// The `next_cursor` of the previous page.
    cursor: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Days {
    /// The first day, in UTC.
    #[schemars(extend("format" = "date"))]
    from: String,
    /// The last day, in UTC.
    #[schemars(extend("format" = "date"))]
    to: String,
}

async fn show_account(call: &Call<'_>) -> Result<Response, Error> {
    Ok(reply::metered(&call.shortener.account(&call.caller).await?))
}

async fn list_links(call: &Call<'_>) -> Result<Response, Error> {
    let (sent, mut search) = (call.query::<Search>()?, LinkSearch::default());
    (search.text, search.cursor) = (sent.q, sent.cursor);
    search.limit = match sent.limit.trim().parse::<u32>().map_err(|error| *error.kind()) {
        Ok(limit) => Some(limit),
        Err(IntErrorKind::Empty) => None,
        Err(IntErrorKind::PosOverflow) => Some(u32::MAX),
        Err(_) => {
            return Err(Refusal::new(InvalidParameter, "The limit must be a whole number.")
                .on("limit")
                .into());
        }
    };
    Ok(reply::metered(&call.shortener.own_links(&call.caller, &search).await?))
}

async fn show_stats(call: &Call<'_>) -> Result<Response, Error> {
    let Days { from, to } = call.query()?;
    Ok(reply::metered(&call.shortener.stats(&call.caller, &call.code, &from, &to).await?))
}
