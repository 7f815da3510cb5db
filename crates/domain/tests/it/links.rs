//! How a link's options are stored.

use jiff::Timestamp;
use proptest::prelude::*;
use shorthop_domain::{Actor, Destination, LinkOptions, Route, UnknownOptions, UrlDigest};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

#[test]
fn an_expiry_alone_needs_no_options_column() {
    let options = LinkOptions::NONE.expiring(Some(at(5)));
    assert_eq!(options.to_column(), None);
    for column in [None, Some(r#"{"1":{}}"#)] {
        assert_eq!(LinkOptions::from_columns(Some(at(5)), column).as_ref(), Ok(&options));
    }
}

#[test]
fn options_of_a_newer_version_are_never_taken_for_none() {
    for column in [r#"{"1":{"from_the_future":true}}"#, r#"{"2":{}}"#, "{}", ""] {
        assert_eq!(LinkOptions::from_columns(None, Some(column)), Err(UnknownOptions), "{column}");
    }
}

#[test]
fn the_stored_form_does_not_change() {
    let column = concat!(
        r#"{"1":{"forward_query":true,"starts_at":"1970-01-01T00:00:05Z","max_clicks":3,"#,
        r#""fallback_url":"https://example.com/over","routes":[{"url":"https://example.com/a","#,
        r#""systems":["ios"],"devices":["tablet"],"countries":["CH"],"languages":["fr"],"percent":5}]}}"#
    );
    let options = LinkOptions::from_columns(None, Some(column)).unwrap();
    assert!(options.are_valid());
    assert_eq!(options.to_column().unwrap(), column);
    assert_eq!(UrlDigest::of("abc"), UrlDigest(0xba78_16bf));
}

#[test]
fn options_that_no_request_could_set_are_not_valid() {
    let route = |json: &str| format!(r#""routes":[{{"url":"https://example.com/",{json}}}]"#);
    for fields in [
        r#""max_clicks":0"#.to_owned(),
        r#""fallback_url":"http://127.0.0.1/""#.to_owned(),
        r#""fallback_url":"https://exam\nple.com/""#.to_owned(),
        r#""routes":[{}]"#.to_owned(),
        route(r#""percent":101"#),
        route(r#""devices":["bot"]"#),
        route(r#""countries":["ch"]"#),
    ] {
        let options = LinkOptions::from_columns(None, Some(&format!(r#"{{"1":{{{fields}}}}}"#)));
        assert!(!options.unwrap().are_valid(), "{fields}");
    }
    let route = Route::to(&Destination::parse("example.com").unwrap());
    let valid = |count| LinkOptions { routes: vec![route.clone(); count], ..LinkOptions::NONE };
    assert_eq!([20, 21].map(|count| valid(count).are_valid()), [true, false]);
}

#[test]
fn stored_digests_keep_their_bytes() {
    let page = Destination::parse("example.com/plain").unwrap();
    let digest = |account, expiry| {
        hex::encode(&LinkOptions::NONE.expiring(expiry).reuse_digest(account, None, &page)[..8])
    };
    assert_eq!(digest(None, None), "1c88b008facd8d6b");
    assert_eq!(digest(Some("shop"), Some(at(5))), "f6a6804c32933ce4");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn an_actor_reads_back_whatever_the_name(name: String) {
        for actor in [Actor::Operator, Actor::Admin(name.clone()), Actor::Owner(name)] {
            prop_assert_eq!(actor.to_string().parse(), Ok(actor));
        }
    }
}
