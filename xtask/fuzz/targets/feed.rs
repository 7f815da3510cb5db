//! A feed's stored text is plain ASCII, and lists every host and page in it.
#![no_main]

use shorthop_blocklist::{Blocklist, Feed};
use shorthop_domain::Destination;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(stored) = Feed::parse(bytes).map(Feed::into_text) else { return };
    assert!(stored.bytes().all(|byte| byte.is_ascii_graphic() || byte == b'\n'));
    let mut builder = Blocklist::builder();
    builder.add(&stored);
    let blocklist = builder.build();
    for host in stored.lines().filter(|line| !line.contains('/')) {
        assert!(blocklist.lists_host(host), "{host}");
    }
    for page in stored.lines().filter_map(|line| Destination::parse_stored(line).ok()) {
        assert!(blocklist.lists(&page), "{page}");
    }
});
