//! Passing a visitor's query on, and setting parameters on a destination.

use jiff::Timestamp;
use proptest::prelude::*;
use shorthop_domain::{Link, LinkOptions, Resolution, View, Visitor, resolve, with_parameters};
use url::Url;

fn forwarded(url: &str, query: &str) -> String {
    let options = LinkOptions { forward_query: true, ..LinkOptions::NONE };
    let link = Link { url, held: false, clicks: 0, options: &options };
    let visitor = Visitor { query, ..Visitor::asking_for(View::Redirect) };
    match resolve(link, visitor, Timestamp::UNIX_EPOCH) {
        Resolution::Redirect { url, .. } => url.into_owned(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn parameters_are_appended_as_sent_unless_the_destination_has_their_name() {
    for (own, query, expected) in [
        ("", "", ""),
        ("", "&&", ""),
        ("", "a=1&a=2&flag&b=x+y%0D", "?a=1&a=2&flag&b=x+y%0D"),
        ("?", "a=1", "?a=1"),
        ("?id=1&", "a=1", "?id=1&a=1"),
        ("?id=1&x=a%20b#top", "id=2&%69d=3&x&ID=4", "?id=1&x=a%20b&ID=4#top"),
        ("?a+b=1", "a%20b=2", "?a+b=1"),
        ("#/page?id=1", "id=2", "?id=2#/page?id=1"),
        ("", "q=käse #\r\n", "?q=k%C3%A4se%20%23%0D%0A"),
    ] {
        let [url, expected] = [own, expected].map(|it| format!("https://example.com/p{it}"));
        assert_eq!(forwarded(&url, query), expected);
    }
}

#[test]
fn a_parameter_that_is_set_replaces_its_namesakes_alone() {
    let set = |url| with_parameters(url, &[("utm_source", "news & more")]);
    assert_eq!(set("example.com"), "example.com?utm_source=news+%26+more");
    let url = "https://example.com/?utm_source=a&x=a%20b&utm%5Fsource=b#top";
    assert_eq!(set(url), "https://example.com/?x=a%20b&utm_source=news+%26+more#top");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_query_changes_the_page_or_a_parameter_of_the_destination(query in "(id|%69d|[=&#/@?%+ \r\n\\\\]|\\PC){0,12}") {
        let location = forwarded("https://example.com/p?id=1#top", &query);
        prop_assert!(location.bytes().all(|byte| byte.is_ascii_graphic()));
        let url = Url::parse(&location).unwrap();
        prop_assert_eq!((url.host_str(), url.path(), url.fragment()), (Some("example.com"), "/p", Some("top")));
        let ids = Vec::from_iter(url.query_pairs().filter(|(name, _)| name == "id").map(|it| it.1));
        prop_assert_eq!(ids, ["1"]);
    }
}
