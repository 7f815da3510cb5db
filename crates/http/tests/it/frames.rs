//! HTTP/2 frames, for what no well-behaved client sends.

pub(crate) const HEADERS: u8 = 1;
pub(crate) const RESET: u8 = 3;
const SETTINGS: u8 = 4;

pub(crate) const END_STREAM: u8 = 1;
pub(crate) const END_HEADERS: u8 = 4;

pub(crate) fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

pub(crate) fn opening_with_zero_window() -> Vec<u8> {
    let preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec();
    [preface, frame(SETTINGS, 0, 0, &[0, 4, 0, 0, 0, 0])].concat()
}

/// The method, the scheme, the path and the authority, in HPACK.
pub(crate) fn head(method: &str, path: &str) -> Vec<u8> {
    let literal = |name: u8, value: &str| [&[name, value.len() as u8], value.as_bytes()].concat();
    [literal(2, method), vec![0x87], literal(4, path), literal(1, "localhost")].concat()
}

/// A connection's first requests.
pub(crate) fn requests(method: &str, path: &str, count: u32, flags: u8) -> Vec<u8> {
    (0..count).flat_map(|n| frame(HEADERS, flags, 2 * n + 1, &head(method, path))).collect()
}
