//! Running the requests of an HTTP/2 connection.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;

pub(crate) const MAX_HTTP2_STREAMS: u32 = 100;

/// Gives each request a task, but tries a connection's first in place.
///
/// That is usually its only one, and is answered at once: the reply then shares a packet with the
/// settings. Later ones wait their turn, so that those that arrive together are counted together.
#[derive(Clone, Default)]
pub(crate) struct Executor {
    has_begun: Arc<AtomicBool>,
}

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for Executor {
    fn execute(&self, stream: F) {
        if self.has_begun.swap(true, Relaxed) {
            tokio::spawn(stream);
            return;
        }
        let mut stream = Box::pin(stream);
        if stream.as_mut().now_or_never().is_none() {
            tokio::spawn(stream);
        }
    }
}

/// A future that goes on in a task of its own if it is dropped.
///
/// hyper drops a request when its HTTP/2 stream is reset, but a query that it began runs on. A
/// client could so start any amount of work while it seemed to hold no place.
pub(crate) struct RunToEnd<T: Send + 'static>(Option<BoxFuture<'static, T>>);

impl<T: Send + 'static> RunToEnd<T> {
    pub(crate) fn new(work: impl Future<Output = T> + Send + 'static) -> Self {
        Self(Some(Box::pin(work)))
    }
}

impl<T: Send + 'static> Future for RunToEnd<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let Some(work) = &mut self.0 else { return Poll::Pending };
        let output = ready!(work.as_mut().poll(cx));
        self.0 = None;
        Poll::Ready(output)
    }
}

impl<T: Send + 'static> Drop for RunToEnd<T> {
    fn drop(&mut self) {
        if let Some(work) = self.0.take()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(work);
        }
    }
}
