//! Just enough HTTP/2 to open streams and then leave them waiting, which no library would do.

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const END_STREAM: u8 = 1;
const ACKNOWLEDGE: u8 = 1;
const END_HEADERS: u8 = 4;
/// SETTINGS_INITIAL_WINDOW_SIZE, and its value.
const ZERO_WINDOW: [u8; 6] = [0, 4, 0, 0, 0, 0];
const STREAMS: u32 = 100;

/// A connection's first bytes: 100 requests whose replies get no window, and whose bodies, if they
/// are POSTs, never come.
pub(super) fn stalled_requests(method: &str, path: &str) -> Vec<u8> {
    let mut block = Vec::new();
    for (name, value) in
        [(":method", method), (":scheme", "http"), (":authority", "localhost"), (":path", path)]
    {
        // A literal field that is not indexed. Each length is under 127, and so one byte.
        block.push(0);
        for text in [name, value] {
            block.push(text.len() as u8);
            block.extend(text.as_bytes());
        }
    }
    let flags = if method == "POST" { END_HEADERS } else { END_HEADERS | END_STREAM };
    let mut bytes = [PREFACE, &frame(SETTINGS, 0, 0, &ZERO_WINDOW)].concat();
    bytes.extend(frame(SETTINGS, ACKNOWLEDGE, 0, &[]));
    bytes.extend((0..STREAMS).flat_map(|number| frame(HEADERS, flags, 2 * number + 1, &block)));
    bytes
}

/// Whether a server's first bytes include the head of a reply, rather than only a refusal.
pub(super) fn has_reply(mut bytes: &[u8]) -> bool {
    while let [a, b, c, kind, ..] = *bytes {
        if kind == HEADERS {
            return true;
        }
        bytes = bytes.get(9 + u32::from_be_bytes([0, a, b, c]) as usize..).unwrap_or_default();
    }
    false
}

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}
