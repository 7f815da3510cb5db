//! How long cookies last, and how many. Which of them are sent is compared with Chromium in the
//! tests of the `shorthop` program.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::website::{Website, starting_with};

fn setting(cookies: impl IntoIterator<Item = String>) -> Vec<u8> {
    let fields: String = cookies.into_iter().map(|it| format!("Set-Cookie: {it}\r\n")).collect();
    format!("HTTP/1.1 302 Found\r\n{fields}Location: /next\r\n\r\n").into()
}

/// The names of the cookies in the site's latest request.
fn names(site: &Website) -> Vec<String> {
    let request = site.requests().pop().unwrap();
    let pairs = request.lines().filter_map(|line| line.strip_prefix("Cookie: "));
    let pairs = pairs.flat_map(|pairs| pairs.split("; "));
    pairs.map(|pair| pair.split('=').next().unwrap().to_owned()).collect()
}

async fn kept(cookies: impl IntoIterator<Item = String>) -> Vec<String> {
    names(&starting_with(setting(cookies)).await.0)
}

#[tokio::test]
async fn a_cookie_lasts_for_one_chain() {
    let (site, _) = starting_with(setting(["seen=1; Max-Age=9999".to_owned()])).await;
    assert_eq!(names(&site), ["seen"]);
    site.expand("http://hop.example.net/next").await;
    assert_eq!(names(&site), [""; 0]);
}

#[tokio::test]
async fn the_oldest_make_room_beyond_180_or_64_kib() {
    let small = |count| (0..count).map(|n| format!("c{n}=1"));
    assert_eq!(kept(small(180)).await[0], "c0");
    assert_eq!(kept(small(181)).await[0], "c1");
    assert_eq!(kept(small(1001)).await[179], "c999");

    // With its name, host and path, each of these takes 4 KiB.
    let large = || ('a'..='p').map(|name| format!("{name}={}", "x".repeat(4096 - 17)));
    assert_eq!(kept(large()).await[0], "a");
    assert_eq!(kept(large().chain(small(1))).await[0], "b");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_cookie_breaks_the_request_or_leaves_its_site(
        cookie in "[\\x00-\\x7fé]{0,12}(; ?(Domain=\\.?(net|example\\.org|hop\\.example\\.net)|\
                   Path=/?|Max-Age=-?[0-9]{0,45}|Expires=([0-9:]{1,8}[ -]|Feb ){0,5})){0,3}",
    ) {
        let site = |location: &'static str| {
            let reply = format!("HTTP/1.1 302 Found\r\nLocation: {location}\r\nSet-Cookie: {cookie}");
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(starting_with(reply.into())).0
        };
        let request = site("/next").requests().pop().unwrap();
        prop_assert!(request.ends_with("\r\nConnection: close\r\n\r\n"));
        prop_assert!(request.split("\r\n").all(|line| !line.contains(char::is_control)));
        prop_assert_eq!(names(&site("http://other.net/")), [""; 0]);
    }
}
