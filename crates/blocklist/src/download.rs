//! Downloads a feed with a conditional request.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{self, HeaderMap, HeaderValue};
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::Connect;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::TokioExecutor;
use percent_encoding::percent_decode_str;
use rustls::RootCertStore;
use url::{Position, Url};

use crate::Error;
use crate::body::Body;
use crate::proxy::Proxy;

const AGENT: &str = concat!("Shorthop/", env!("CARGO_PKG_VERSION"), " (blocklist refresh)");
const MAX_REDIRECTS: usize = 5;

/// Downloads `source`, or returns `None` if the server says that `previous` is current.
pub(crate) async fn get(
    source: &Url,
    previous: Option<&str>,
    roots: Arc<RootCertStore>,
    proxy: &Proxy,
    max_bytes: u64,
) -> Result<Option<Body>, Error> {
    let conditions = conditions(previous);

    let mut url = source.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = request(&url, source).map_err(|e| Error::Unreachable(cause(&e)))?;
        request.headers_mut().extend(conditions.clone());
        let response = send(request, &roots, proxy).await?;
        match response.status().as_u16() {
            200 => return read(response, max_bytes).await.map(Some),
            304 if !conditions.is_empty() => return Ok(None),
            301 | 302 | 303 | 307 | 308 => url = redirect(&url, response.headers())?,
            status => return Err(Error::Status(status)),
        }
    }
    Err(Error::Redirect("too many times"))
}

async fn send(
    request: Request<String>,
    roots: &Arc<RootCertStore>,
    proxy: &Proxy,
) -> Result<Response<Incoming>, Error> {
    let tls = || {
        let config = shorthop_tls::client_config(Arc::clone(roots));
        HttpsConnectorBuilder::new().with_tls_config(config).https_or_http().enable_http1()
    };
    let Some(proxy) = proxy.route(request.uri())? else {
        return send_over(tls().build(), request).await.map_err(Error::Unreachable);
    };
    let mut tunnel = Tunnel::new(proxy.uri().clone(), tls().build());
    if let Some(credentials) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credentials.clone());
    }
    let response = send_over(tls().wrap_connector(tunnel), request).await;
    response.map_err(|cause| Error::Unreachable(format!("{cause} (through HTTPS_PROXY)")))
}

async fn send_over(
    connector: impl Connect + Clone + Send + Sync + 'static,
    request: Request<String>,
) -> Result<Response<Incoming>, String> {
    let client = Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build(connector);
    client.request(request).await.map_err(|error| cause(&error))
}

fn request(url: &Url, source: &Url) -> http::Result<Request<String>> {
    let target = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]);
    let mut request = Request::get(target)
        .header(header::USER_AGENT, AGENT)
        .header(header::ACCEPT_ENCODING, "identity");
    let credentials = format!("{}:{}", source.username(), source.password().unwrap_or(""));
    if credentials != ":" && url.origin() == source.origin() {
        let credentials = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&credentials)));
        request = request.header(header::AUTHORIZATION, format!("Basic {credentials}"));
    }
    request.body(String::new())
}

fn redirect(from: &Url, headers: &HeaderMap) -> Result<Url, Error> {
    let to = headers
        .get(header::LOCATION)
        .and_then(|location| from.join(str::from_utf8(location.as_bytes()).ok()?).ok());
    match (from.scheme(), to) {
        ("https", Some(to)) if to.scheme() == "http" => Err(Error::Redirect("from https to http")),
        (_, Some(to)) if matches!(to.scheme(), "http" | "https") => Ok(to),
        _ => Err(Error::Redirect("without an http(s) location")),
    }
}

async fn read(response: Response<Incoming>, max_bytes: u64) -> Result<Body, Error> {
    let (head, mut body) = response.into_parts();
    let length = body.size_hint().exact();
    if length.is_some_and(|length| length > max_bytes) {
        return Err(Error::TooLarge(max_bytes));
    }
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let data = frame.map_err(|e| Error::Incomplete(cause(&e)))?.into_data().unwrap_or_default();
        if (bytes.len() + data.len()) as u64 > max_bytes {
            return Err(Error::TooLarge(max_bytes));
        }
        bytes.extend_from_slice(&data);
    }
    // Where only hanging up marks the end, an unfinished line is the one sign of a break.
    let framed = length.is_some() || head.headers.contains_key(header::TRANSFER_ENCODING);
    if !framed && !matches!(bytes[..], [] | [.., b'\n' | b'\r'] | [.., b'\n' | b'\r', 0]) {
        return Err(Error::Incomplete("it has no stated length and ends inside a line".into()));
    }
    Ok(Body { bytes, validator: validator(&head.headers) })
}

/// The `ETag` and `Last-Modified` values on a line each; either may be empty.
fn validator(headers: &HeaderMap) -> Option<String> {
    let values = [header::ETAG, header::LAST_MODIFIED]
        .map(|name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or(""));
    (values != ["", ""]).then(|| values.join("\n"))
}

/// A damaged validator costs a full download, not the feed.
fn conditions(validator: Option<&str>) -> HeaderMap {
    let (etag, modified) = validator.and_then(|text| text.split_once('\n')).unwrap_or_default();
    [(header::IF_NONE_MATCH, etag), (header::IF_MODIFIED_SINCE, modified)]
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .filter_map(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?)))
        .collect()
}

/// The outer errors only say which layer failed.
fn cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}
