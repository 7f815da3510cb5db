//! One request, and the headers of its answer.

use std::pin::pin;

use futures_util::future::{Either, select};
use http::header::{ACCEPT, CONNECTION, HOST, USER_AGENT};
use http::{Request, Response};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncReadExt;
use url::{Position, Url};

use crate::dial::Stream;
use crate::{Answer, HopError};

/// Honest, and plainly a bot: some shorteners show browsers a page in place of a redirect, and
/// none should count this as a click.
const AGENT: &str = concat!("ShorthopBot/", env!("CARGO_PKG_VERSION"), " (link expander)");
const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 256;

/// Asks for `url` and closes the connection without reading a body.
pub(crate) async fn ask(stream: Stream, url: &Url) -> Result<Answer, HopError> {
    // GET, because shorteners often answer HEAD differently or not at all.
    let request = Request::get(&url[Position::BeforePath..Position::AfterQuery])
        .header(HOST, &url[Position::BeforeHost..Position::AfterPort])
        .header(USER_AGENT, AGENT)
        .header(ACCEPT, "*/*")
        .header(CONNECTION, "close")
        .body(String::new())
        .map_err(|_| HopError::Unreachable)?;
    let response = send(stream, request).await.map_err(|_| HopError::Unreachable)?;
    Answer::read(url, response.status().as_u16(), response.headers())
}

async fn send(stream: Stream, request: Request<String>) -> hyper::Result<Response<Incoming>> {
    // hyper's own limit starts afresh after each interim answer, so the bytes are counted here.
    let (reader, writer) = tokio::io::split(stream);
    let stream = TokioIo::new(tokio::io::join(reader.take(MAX_HEAD_BYTES), writer));
    // As lenient as a browser, or a sloppy header could hide where visitors end up.
    let (mut sender, connection) = http1::Builder::new()
        .max_headers(MAX_HEADERS)
        .title_case_headers(true)
        .allow_spaces_after_header_name_in_responses(true)
        .allow_obsolete_multiline_headers_in_responses(true)
        .ignore_invalid_headers_in_responses(true)
        .handshake(stream)
        .await?;
    // The connection is driven here and not spawned, so that it ends with the hop.
    let response = pin!(sender.send_request(request));
    let unanswered = match select(response, connection).await {
        Either::Left((response, _)) => return response,
        Either::Right((_, response)) => response,
    };
    unanswered.await
}
