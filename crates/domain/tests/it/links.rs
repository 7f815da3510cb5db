//! What a visitor gets from a link, and how its options are stored.

use jiff::Timestamp;
use proptest::prelude::*;
use shorthop_domain::{
    Actor, Destination, Link, LinkOptions, Resolution, UnknownOptions, View, Visitor, resolve,
};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

#[test]
fn only_an_active_link_gives_its_destination_away() {
    use Resolution::{Disabled, Expired, Redirect, Show};
    let url = "https://example.com/";
    for (held, expiry, expected) in [
        (false, None, [Redirect(url), Show, Show]),
        (false, Some(101), [Redirect(url), Show, Show]),
        (false, Some(100), [Expired; 3]),
        (true, None, [Disabled; 3]),
        (true, Some(100), [Disabled; 3]),
    ] {
        let link = Link { url, held, options: &LinkOptions::NONE.expiring(expiry.map(at)) };
        let answers = [View::Redirect, View::Preview, View::Qr]
            .map(|view| resolve(link, Visitor::asking_for(view), at(100)));
        assert_eq!(answers, expected, "{link:?}");
    }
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
