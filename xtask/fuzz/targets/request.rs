//! Paths, bodies, queries and the headers of a click.
#![no_main]

#[path = "../../../crates/api/src/decode.rs"]
#[allow(dead_code)]
mod decode;

use decode::Encoding;
use serde_json::Value;
use shorthop_domain::{Agent, Code, Referrer, ShortPath};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for media_type in ["", "application/json", "application/x-www-form-urlencoded"] {
        if let Ok(body) = decode::body::<Value>(bytes, media_type, Encoding::JsonOrForm) {
            assert!(body.is_object());
        }
    }
    assert!(
        Agent::classify(bytes) == Agent::Bot || bytes.starts_with(b"M") || bytes.starts_with(b"O")
    );
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    assert!(Referrer::parse(bytes).as_str().bytes().all(plain));

    let text = String::from_utf8_lossy(bytes);
    if let Ok(query) = shorthop_service::input::from_form::<Value>(form_urlencoded::parse(bytes)) {
        assert!(query.is_object());
    }
    if let Some(path) = ShortPath::parse(&text) {
        assert_eq!(Code::parse(path.key()).unwrap().key(), path.key());
    }
});
