//! Shlink's API: which endpoint a request is for, and who sends it.

mod bodies;
mod domains;
mod links;
mod paging;
mod problem;
mod tags;

use http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_MAX_AGE,
};
use http::{HeaderValue, Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use shorthop_http::{Response, Route};
use shorthop_service::API_KEY_HEADER;

use self::bodies::no_content;
use self::problem::{Outcome, Problem};
use crate::call::{Call, reply};

/// The release of Shlink whose replies these follow. Its web client goes by it.
const VERSION: &str = "4.3.0";

/// The part of `path` that names an endpoint.
pub(crate) fn endpoint_path(path: &str) -> Option<&str> {
    match path.strip_prefix("/rest/")? {
        "health" => Some("health"),
        rest => ["v1/", "v2/", "v3/"].iter().find_map(|version| rest.strip_prefix(version)),
    }
}

pub(crate) async fn answer(mut call: Call) -> Response {
    let outcome = route(&mut call).await;
    let mut response = outcome.unwrap_or_else(|problem| problem.into_response(&call));
    // Its web client runs on any origin. No cookie is read here.
    response.headers_mut().insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    response.extensions_mut().insert(Route("/rest"));
    response
}

async fn route(call: &mut Call) -> Outcome {
    let path = endpoint_path(call.head.uri.path()).unwrap_or_default().trim_end_matches('/');
    let (method, path) = (call.head.method.clone(), path.to_owned());
    match (&method, path.as_str()) {
        (&Method::OPTIONS, _) => return Ok(preflight()),
        (&Method::GET, "health") => return Ok(health(call).await),
        (&Method::GET, "short-urls/shorten") => {
            let key = call.parameter("apiKey").to_owned();
            authenticate(call, &key, json!({ "param": "apiKey" })).await?;
            return links::shorten(call).await;
        }
        _ => {}
    }
    let header = call.head.headers.get(API_KEY_HEADER).map(HeaderValue::as_bytes);
    let key = String::from_utf8_lossy(header.unwrap_or_default()).into_owned();
    authenticate(call, &key, json!({ "expectedHeaders": ["X-Api-Key"] })).await?;

    // A code may hold slashes, so the endpoints below a link are matched first.
    let (first, last) = (path.split('/').next(), path.rsplit('/').next());
    let is_of_one = path.matches('/').count() > 1;
    if first == Some("visits") || (is_of_one && last == Some("visits")) {
        return Err(Problem::unsupported(
            "Single visits are not recorded here. Each short URL has its total, and /v1/account/stats has more.",
        ));
    }
    if is_of_one && last == Some("redirect-rules") {
        return Err(Problem::unsupported(
            "Redirect rules are the routes of /v1/account/links here.",
        ));
    }
    let code =
        path.strip_prefix("short-urls/").map(|it| percent_decode_str(it).decode_utf8_lossy());
    match (method.as_str(), path.as_str(), code.as_deref()) {
        ("POST", "short-urls", _) => links::create(call).await,
        ("GET", "short-urls", _) => links::list(call).await,
        ("GET", _, Some(code)) => links::get(call, code).await,
        ("PATCH" | "PUT", _, Some(code)) => links::edit(call, code).await,
        ("DELETE", _, Some(code)) => links::delete(call, code).await,
        ("GET", "tags", _) => tags::list(call).await,
        ("GET", "tags/stats", _) => tags::stats(call).await,
        ("PUT", "tags", _) => tags::rename(call).await,
        ("DELETE", "tags", _) => tags::delete(call).await,
        ("GET", "domains", _) => domains::list(call).await,
        ("PATCH", "domains/redirects", _) => domains::edit(call).await,
        ("GET", "mercure-info", _) => Err(Problem::new(
            501,
            "mercure-not-configured",
            "Mercure integration not configured",
            "There is no Mercure hub here.",
        )),
        _ => Err(Problem::new(404, "not-found", "Not Found", "There is no such endpoint.")),
    }
}

/// `wanted` says where a key that is missing belongs.
async fn authenticate(call: &mut Call, key: &str, wanted: Value) -> Result<(), Problem> {
    if key.is_empty() {
        let detail = "This needs an API key.";
        return Err(Problem::new(401, "missing-authentication", "Invalid authorization", detail)
            .with(wanted));
    }
    Ok(call.authenticate(key).await?)
}

async fn health(call: &Call) -> Response {
    let (status, word) = match call.shortener.check_ready().await {
        Ok(()) => (StatusCode::OK, "pass"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "fail"),
    };
    let home = call.shortener.short_base().as_str();
    let body =
        json!({ "status": word, "version": VERSION, "links": { "about": home, "project": home } });
    reply(status, "application/health+json", body.to_string())
}

fn preflight() -> Response {
    let mut response = no_content();
    let headers = [
        (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, PATCH, DELETE"),
        (ACCESS_CONTROL_ALLOW_HEADERS, "content-type, x-api-key, *"),
        (ACCESS_CONTROL_MAX_AGE, "3600"),
    ];
    response.headers_mut().extend(headers.map(|(name, it)| (name, HeaderValue::from_static(it))));
    response
}
