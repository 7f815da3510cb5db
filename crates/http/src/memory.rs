//! What connections keep in memory, each and all together.
//!
//! Buffers that hyper, h2 and rustls own cannot be measured, so they are reckoned from what has
//! passed through them. They do not shrink, and stay charged until their connection ends. A small
//! request with an empty reply over HTTP/1 charges nothing, and touches nothing shared.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue};
use shorthop_shares::Holder;
use tokio::sync::Notify;

use crate::eviction::FAIR_PART;
use crate::streams::MAX_HTTP2_STREAMS;

const KIB: usize = 1024;

/// An idle connection, and what TLS and HTTP/2 each add to it.
const CONNECTION_BYTES: usize = 12 * KIB;
pub(crate) const TLS_BYTES: usize = 16 * KIB;
pub(crate) const HTTP2_BYTES: usize = 16 * KIB;

/// The budget is this for each allowed connection, and no less than for the default number.
const BYTES_PER_CONNECTION: usize = 13 * KIB;
const SMALLEST_BUDGET: usize = 128 * KIB * KIB;

/// Buffers of up to this size are part of every connection.
const ORDINARY_BUFFER: usize = 4 * KIB;
const LARGEST_READ_BUFFER: usize = 128 * KIB;
const LARGEST_DECODED_HEAD: usize = 320 * KIB;
const TLS_SEND_BUFFER: usize = 64 * KIB;

/// An HTTP/2 stream's task, its state in h2, and one entry in a map of headers.
const REQUEST_BYTES: usize = 4 * KIB;
const STREAM_BYTES: usize = KIB;
const HEADER_BYTES: usize = 96;

/// One that holds more than this may be closed at once if eviction does not keep up.
const LARGE_CONNECTION: usize = 96 * KIB;

/// Clients are counted in this many groups, which needs no lock.
const GROUPS: usize = 1024;

/// The budget of all of a listener's connections.
#[derive(Debug)]
pub(crate) struct Memory {
    pub(crate) budget: usize,
    used: AtomicUsize,
    used_by_group: [AtomicUsize; GROUPS],
    grouping: RandomState,
    exceeded: Notify,
}

/// One connection's part of it.
pub(crate) struct Footprint {
    memory: Arc<Memory>,
    group: usize,
    bytes: AtomicUsize,
    /// Since the last request began.
    bytes_read: AtomicUsize,
    open_streams: AtomicUsize,
    replies: AtomicUsize,
    unsent_replies: AtomicUsize,
    /// One for each byte written, and [`Self::STEP`] for each body that is wholly taken.
    delivered: AtomicUsize,
    // The most that each has been charged for.
    read_buffer: AtomicUsize,
    reply_head: AtomicUsize,
    streams: AtomicUsize,
    send_queue: AtomicUsize,
}

/// Bytes that a connection holds until this is dropped.
pub(crate) struct Charge(Arc<Footprint>, usize);

/// A request on an HTTP/2 connection, which may have many.
pub(crate) struct Stream(Charge);

/// A reply's body or a long header, which hyper drops when it has written the last of it.
struct Unsent<T>(T, Charge);

impl Memory {
    pub(crate) fn for_connections(count: usize) -> Arc<Self> {
        Arc::new(Self {
            budget: SMALLEST_BUDGET.max(count * BYTES_PER_CONNECTION),
            used: AtomicUsize::new(0),
            used_by_group: [const { AtomicUsize::new(0) }; GROUPS],
            grouping: RandomState::new(),
            exceeded: Notify::new(),
        })
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Ends when a charge has passed the budget, but no sooner than after `pause`.
    pub(crate) async fn exceeded_after(&self, pause: Duration) {
        tokio::time::sleep(pause).await;
        self.exceeded.notified().await;
    }
}

impl Footprint {
    /// A client that takes less than this is not reading.
    pub(crate) const STEP: usize = 16 * KIB;

    pub(crate) fn new(memory: Arc<Memory>, client: Holder) -> Arc<Self> {
        let footprint = Self {
            group: memory.grouping.hash_one(client) as usize % GROUPS,
            memory,
            bytes: AtomicUsize::new(0),
            bytes_read: AtomicUsize::new(0),
            open_streams: AtomicUsize::new(0),
            replies: AtomicUsize::new(0),
            unsent_replies: AtomicUsize::new(0),
            delivered: AtomicUsize::new(0),
            read_buffer: AtomicUsize::new(ORDINARY_BUFFER),
            reply_head: AtomicUsize::new(ORDINARY_BUFFER / 4),
            streams: AtomicUsize::new(STREAM_BYTES),
            send_queue: AtomicUsize::new(0),
        };
        footprint.add(CONNECTION_BYTES);
        Arc::new(footprint)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Charges `bytes` until the connection ends.
    pub(crate) fn add(&self, bytes: usize) {
        self.bytes.fetch_add(bytes, Relaxed);
        self.memory.used_by_group[self.group].fetch_add(bytes, Relaxed);
        if self.memory.used.fetch_add(bytes, Relaxed) + bytes > self.memory.budget {
            self.memory.exceeded.notify_one();
        }
    }

    pub(crate) fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        self.add(bytes);
        Charge(Arc::clone(self), bytes)
    }

    fn remove(&self, bytes: usize) {
        self.bytes.fetch_sub(bytes, Relaxed);
        self.memory.used_by_group[self.group].fetch_sub(bytes, Relaxed);
        self.memory.used.fetch_sub(bytes, Relaxed);
    }

    /// Whether this connection must end now, without waiting to be evicted. A client above its fair
    /// part is stopped first, so that it cannot take the total to where others are.
    pub(crate) fn is_too_large(&self) -> bool {
        self.bytes() > LARGE_CONNECTION && {
            let Memory { budget, used_by_group, .. } = &*self.memory;
            let is_greedy = used_by_group[self.group].load(Relaxed) > budget / FAIR_PART;
            self.memory.used() > budget + budget / if is_greedy { 16 } else { 4 }
        }
    }

    pub(crate) fn note_read(&self, bytes: usize) {
        let waiting = self.bytes_read.fetch_add(bytes, Relaxed) + bytes;
        // A buffer grows by doubling.
        self.raise(&self.read_buffer, LARGEST_READ_BUFFER.min(2 * waiting));
    }

    pub(crate) fn note_split_head(&self) {
        self.raise(&self.read_buffer, LARGEST_DECODED_HEAD);
    }

    pub(crate) fn note_request(&self) {
        self.bytes_read.store(0, Relaxed);
    }

    /// HPACK lets a few bytes stand for many headers, so these are counted as they were decoded.
    pub(crate) fn open_stream(self: &Arc<Self>, headers: &HeaderMap, path: &str) -> Stream {
        let open = self.open_streams.fetch_add(1, Relaxed) + 1;
        self.raise(&self.streams, open * STREAM_BYTES);
        Stream(self.charge(REQUEST_BYTES + path.len() + size_of_head(headers)))
    }

    /// Returns `body`, which stays charged for as long as any of it is unsent.
    pub(crate) fn note_reply(self: &Arc<Self>, headers: &HeaderMap, body: Bytes) -> Bytes {
        self.replies.fetch_add(1, Relaxed);
        self.raise(&self.reply_head, size_of_head(headers));
        if self.send_queue.load(Relaxed) > 0 {
            self.note_blocked();
        }
        if body.is_empty() {
            return body;
        }
        self.until_sent(body.len(), body)
    }

    /// HTTP/2 queues the heads of all its streams, and a `Location` can be as long as a page.
    pub(crate) fn note_long_headers(self: &Arc<Self>, headers: &mut HeaderMap) {
        for value in headers.values_mut().filter(|value| value.len() > ORDINARY_BUFFER) {
            // Twice: they come and go so fast that the allocator keeps as much again.
            let bytes = self.until_sent(2 * value.len(), value.clone());
            if let Ok(charged) = HeaderValue::from_maybe_shared(bytes) {
                *value = charged;
            }
        }
    }

    pub(crate) fn until_sent(
        self: &Arc<Self>,
        size: usize,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Bytes {
        self.unsent_replies.fetch_add(1, Relaxed);
        let charge = self.charge(size + STREAM_BYTES);
        Bytes::from_owner(Unsent(bytes, charge))
    }

    pub(crate) fn note_written(&self, bytes: usize) {
        self.delivered.fetch_add(bytes, Relaxed);
    }

    /// The socket of a TLS connection is full, so rustls keeps records and h2 the heads of replies.
    pub(crate) fn note_blocked(&self) {
        let heads = self.replies.load(Relaxed).min(MAX_HTTP2_STREAMS as usize);
        let head = self.reply_head.load(Relaxed) + STREAM_BYTES;
        self.raise(&self.send_queue, TLS_SEND_BUFFER + heads * head);
    }

    /// A number that grows as the client takes its replies; `None` if it has taken them all.
    pub(crate) fn delivery(&self) -> Option<usize> {
        (self.unsent_replies.load(Relaxed) > 0).then(|| self.delivered.load(Relaxed))
    }

    fn raise(&self, charged: &AtomicUsize, bytes: usize) {
        if bytes > charged.load(Relaxed) {
            self.add(bytes.saturating_sub(charged.fetch_max(bytes, Relaxed)));
        }
    }
}

pub(crate) fn size_of_head(headers: &HeaderMap) -> usize {
    headers.iter().map(|(name, value)| HEADER_BYTES + name.as_str().len() + value.len()).sum()
}

impl Drop for Footprint {
    fn drop(&mut self) {
        self.remove(self.bytes());
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.remove(self.1);
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.0.0.open_streams.fetch_sub(1, Relaxed);
    }
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Unsent<T> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

impl<T> Drop for Unsent<T> {
    fn drop(&mut self) {
        let footprint = &self.1.0;
        footprint.unsent_replies.fetch_sub(1, Relaxed);
        footprint.delivered.fetch_add(Footprint::STEP, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_clients_excess_ends_only_its_own_connections_and_that_of_many_any_large_one() {
        let memory = Memory::for_connections(1);
        let connect = |client| Footprint::new(Arc::clone(&memory), Holder::account(client));
        let greedy = connect(0);
        let mut others = (1..).map(connect).filter(|it| it.group != greedy.group);
        let (small, large) = (others.next().unwrap(), others.next().unwrap());
        large.add(LARGE_CONNECTION);
        for (eighths, expected) in
            [(8, [false; 3]), (9, [true, false, false]), (10, [true, true, false])]
        {
            let _held = greedy.charge(memory.budget / 8 * eighths);
            assert_eq!([&greedy, &large, &small].map(|it| it.is_too_large()), expected);
        }
    }
}
