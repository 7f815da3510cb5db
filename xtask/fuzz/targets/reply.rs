//! A reply reads the same however it is cut up, and none of its cookies can break a request.
#![no_main]

#[path = "../../../crates/expander/src/cookie_date.rs"]
mod cookie_date;
#[path = "../../../crates/expander/src/cookies.rs"]
mod cookies;
#[path = "../../../crates/expander/src/head.rs"]
mod head;
#[path = "../../../crates/expander/src/location.rs"]
mod location;
#[path = "../../../crates/expander/src/refresh.rs"]
mod refresh;

use cookies::CookieJar;
use head::{Head, HeadReader, Unreadable};
use jiff::Timestamp;
use url::Url;

fn read(reply: &[u8], step: usize) -> Result<Head, Unreadable> {
    let mut reader = HeadReader::default();
    let ended = reply.chunks(step).find_map(|piece| reader.read(piece).transpose());
    ended.unwrap_or_else(|| reader.finish().ok_or(Unreadable))
}

libfuzzer_sys::fuzz_target!(|reply: &[u8]| {
    let head = read(reply, usize::MAX);
    assert_eq!(head, read(reply, 3));
    let Ok(head) = head else { return };
    let [url, elsewhere] =
        ["https://www.example.com/a/b", "https://other.com/a/b"].map(|it| Url::parse(it).unwrap());
    let locations = head.values("location").map(|to| String::from_utf8_lossy(to).into_owned());
    let refresh = refresh::target(&head).map(|(_, to)| to);
    for next in locations.chain(refresh).filter_map(|to| location::resolve(&url, &to)) {
        assert!(!next.as_str().contains(['\r', '\n']));
        assert!(!location::authority(&next).contains(['/', '@', ' ']));
    }
    let mut jar = CookieJar::default();
    head.values("set-cookie").for_each(|field| jar.store(&url, field, Timestamp::UNIX_EPOCH));
    assert!(!jar.header(&url).iter().any(u8::is_ascii_control));
    assert!(jar.header(&elsewhere).is_empty());
});
