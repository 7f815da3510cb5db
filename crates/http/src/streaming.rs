//! Replies that are too long to hold in memory, and are made as fast as the client takes them.

use std::any::TypeId;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt};
use http::StatusCode;
use http_body::{Body, Frame, SizeHint};
use tokio::time::Instant;

use crate::connection::Connection;
use crate::{Cause, RequestBody, Response, json_error};

/// An error is the cause for the log. It breaks the reply off, so that no client takes it for whole.
type Chunks = BoxStream<'static, Result<Bytes, String>>;

/// Response extension: what follows the response's own body, which must not be empty.
#[doc(hidden)]
#[derive(Clone)]
pub struct MoreBody(Arc<Mutex<Option<Chunks>>>);

/// A body as it is handed to hyper.
pub(crate) struct Outgoing {
    first: Bytes,
    more: Option<(Chunks, Arc<Connection>)>,
}

impl MoreBody {
    pub fn new(chunks: impl Stream<Item = Result<Vec<u8>, String>> + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Some(chunks.map_ok(Bytes::from).boxed()))))
    }

    /// Moves the rest into the body, unless the request had a body `B` of our own server's. Any
    /// other server would not know to send it.
    pub async fn gather_for<B: 'static>(mut response: Response) -> Response {
        if TypeId::of::<B>() == TypeId::of::<RequestBody>() {
            return response;
        }
        let Some(mut chunks) = Self::take(&mut response) else { return response };
        let first = std::mem::take(response.body_mut()).into_inner().unwrap_or_default();
        let mut whole = BytesMut::from(first);
        while let Some(chunk) = chunks.next().await {
            match chunk {
                Ok(chunk) => whole.extend_from_slice(&chunk),
                Err(cause) => {
                    let message = "Something went wrong on our side.";
                    response = json_error(StatusCode::INTERNAL_SERVER_ERROR, "internal", message);
                    response.extensions_mut().insert(Cause(cause));
                    return response;
                }
            }
        }
        response.map(|_| whole.freeze().into())
    }

    fn take(response: &mut Response) -> Option<Chunks> {
        response.extensions_mut().remove::<Self>()?.0.lock().ok()?.take()
    }
}

impl Outgoing {
    /// What is unsent of it stays charged to `connection`.
    pub(crate) fn of(mut response: Response, connection: &Arc<Connection>) -> http::Response<Self> {
        let first = std::mem::take(response.body_mut()).into_inner().unwrap_or_default();
        let more = if first.is_empty() { None } else { MoreBody::take(&mut response) };
        let first = connection.footprint.note_reply(response.headers(), first);
        response.map(|_| Self { first, more: more.map(|it| (it, Arc::clone(connection))) })
    }
}

impl Body for Outgoing {
    type Data = Bytes;
    type Error = String;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, String>>> {
        if !self.first.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.first)))));
        }
        let Some((chunks, connection)) = &mut self.more else { return Poll::Ready(None) };
        // The client has taken the chunk before this one.
        connection.activity.progress(Instant::now());
        let chunk = ready!(chunks.poll_next_unpin(context)).map(|chunk| {
            let chunk = chunk.inspect_err(|cause| tracing::error!(cause, "a reply broke off"))?;
            Ok(Frame::data(connection.footprint.until_sent(chunk.len(), chunk)))
        });
        self.more.take_if(|_| chunk.is_none());
        Poll::Ready(chunk)
    }

    fn is_end_stream(&self) -> bool {
        self.first.is_empty() && self.more.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        match self.more {
            None => SizeHint::with_exact(self.first.len() as u64),
            Some(_) => SizeHint::new(),
        }
    }
}

impl std::fmt::Debug for MoreBody {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("MoreBody(..)")
    }
}
