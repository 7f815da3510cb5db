//! Request ids: a random prefix for the server, and a counter.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use http::HeaderValue;

/// Hexadecimal digits in each half of an id.
const DIGITS: usize = 12;

pub(crate) struct RequestIds {
    template: [u8; 2 * DIGITS + 1],
    counter: AtomicU64,
}

impl RequestIds {
    pub(crate) fn new() -> Self {
        let mut template = [b'-'; _];
        write_hex(&mut template[..DIGITS], rand::random());
        Self { template, counter: AtomicU64::new(0) }
    }

    pub(crate) fn next(&self) -> HeaderValue {
        let mut id = self.template;
        write_hex(&mut id[DIGITS + 1..], self.counter.fetch_add(1, Relaxed));
        HeaderValue::from_bytes(&id).expect("hexadecimal digits and a hyphen are a header value")
    }
}

/// Several times faster than `write!`, which would show in the cost of a redirect.
fn write_hex(digits: &mut [u8], mut value: u64) {
    for digit in digits.iter_mut().rev() {
        *digit = b"0123456789abcdef"[(value & 0xf) as usize];
        value >>= 4;
    }
}
